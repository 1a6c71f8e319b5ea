"""`qnlpc senses`."""

from json import dumps
from typing import Any

from qnlpc.cli.arguments import OptimisationOptions, make_compiler
from qnlpc.cli.circuit_arguments import NOT_WRITING, WritingOptions
from qnlpc.cli.config import read_toml
from qnlpc.cli.console import counted, show
from qnlpc.cli.device_arguments import DeviceOptions, chosen_sampler, plan_as_json
from qnlpc.frontend import Sentence
from qnlpc.grammars.readers import Parse
from qnlpc.ir.errors import InputError, Location, UsageError
from qnlpc.model.prediction import outcomes
from qnlpc.zoo.ambiguity import Senses


def command(
    file: str,
    /,
    *phrases: str,
    writing: WritingOptions = NOT_WRITING,
    backend: str | None = None,
    json: bool = False,
    optimisation: OptimisationOptions = None,
    device: DeviceOptions = None,
) -> int:
    """Find what a verb makes of an ambiguous noun, by matrices and by a circuit.

    Parameters
    ----------
    file
        A TOML file. Its table `nouns` lists each noun's categories, and its table `verbs` maps each category that
        a verb takes to the one that it gives.
    phrases
        Each is a verb and then a noun, in quotes. Default: every verb with every noun.
    backend
        jit (the default), numpy, or any that `qnlpc backends` lists.
    json
        Print one JSON object per phrase.
    """
    senses = _read(file)
    compiler, reporter = make_compiler(None, optimisation)
    asked = [_split(phrase, senses) for phrase in phrases] or [(v, n) for v in senses.verbs for n in senses.nouns]
    sentences = []
    for line, words in enumerate(asked, 1):
        place = Location("<text>", line)
        try:
            sentences.append(Sentence(" ".join(words), place, None, Parse(words), senses.circuit(*words)))
        except InputError as error:
            reporter.fail(error, place)
    if writing.is_wanted:
        return reporter.finish(writing.write(compiler, sentences))
    with plan_as_json(json):
        results = list(outcomes(compiler, sentences, chosen_sampler(compiler, backend, device) or backend, None))
    for result in results:
        verb, noun = result.sentence.parse.words
        meant, chances = senses.resolve(verb, noun), senses.chances(verb, result.probabilities)
        if json:
            show(dumps({"verb": verb, "noun": noun, "categories": meant, "circuit": chances}))
        else:
            measured = ", ".join(f"P({category}) = {chance:.4f}" for category, chance in chances.items())
            show(f"{verb} {noun}: {', '.join(meant) or 'nothing'}; the circuit gives {measured}")
    return reporter.finish(f"resolved {counted(len(results), 'phrase')}")


def _split(phrase: str, senses: Senses) -> tuple[str, str]:
    """The longest verb that starts the phrase, or else its first word; and the rest."""
    phrase = " ".join(phrase.split())
    verbs = [verb for verb in senses.verbs if phrase.startswith(f"{verb} ")]
    verb = max(verbs, key=len, default=phrase.partition(" ")[0])
    if verb == phrase:
        raise UsageError(f"a phrase is a verb and a noun, together in quotes, which {phrase!r} is not")
    return verb, phrase[len(verb) + 1 :]


def _read(path: str) -> Senses:
    _, content = read_toml(path)
    forms = {"nouns": (list, 'Java = ["place", "tech"]'), "verbs": (dict, 'visit = {place = "event"}')}
    if content.keys() != forms.keys() or not all(isinstance(table, dict) and table for table in content.values()):
        raise InputError("expected the two tables [nouns] and [verbs], with at least one word in each", Location(path))
    for table, (form, example) in forms.items():
        for word, entry in content[table].items():
            if not (isinstance(entry, form) and _names_categories(entry)):
                raise InputError(f"the entry of {word!r} in [{table}] should look like {example}", Location(path))
    return Senses(content["nouns"], content["verbs"])


def _names_categories(entry: Any) -> bool:
    return bool(entry) and all(isinstance(name, str) for name in (entry.values() if isinstance(entry, dict) else entry))
