"""Parsers as the command and the compiler use them: by name, with their doubts, and beside stored models."""

import json
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import qnlpc as api
from qnlpc import Compiler
from qnlpc.grammars.english import EnglishParser
from qnlpc.grammars.parsers import Parser
from qnlpc.ir.categories import category
from qnlpc.ir.derivation import Derivation, Rule, Step

SALAD = "of hunts the the green and by mice if sleep"
AMBIGUOUS = "she saw the man with the telescope"


def written(*lines):
    Path("in.txt").write_text("".join(line + "\n" for line in lines))
    return "in.txt"


def types(sentence):
    return [" ".join(map(str, type_)) for type_ in sentence.parse.pregroup.types]


def test_doubt_is_marked_and_counted(qnlpc):
    corpus = written("The owl hunts mice.", SALAD)
    outcome = qnlpc("compile", corpus, "--emit", "pregroup")
    sure, unsure = outcome.rows
    assert "doubtful" not in sure and unsure["doubtful"] and sure["confidence"] > unsure["confidence"]
    assert "1 doubtful" in outcome.err
    assert qnlpc("compile", corpus, "--emit", "ccg").out.count("doubtful, confidence") == 1
    evaluated = qnlpc("run", corpus, "--json", "--backend", "numpy")
    assert "1 doubtful" in evaluated.err and [row.get("doubtful") for row in evaluated.rows] == [None, True]
    qnlpc("compile", corpus, "-o", "out")
    entries = json.loads(Path("out/manifest.json").read_text())["sentences"]
    assert [entry.get("doubtful") for entry in entries] == [None, True]


def test_all_readings_follow_the_best(qnlpc):
    corpus = written(AMBIGUOUS)
    best, *others = qnlpc("compile", corpus, "--emit", "pregroup", "--all-readings").rows
    assert [best] == qnlpc("compile", corpus, "--emit", "pregroup").rows
    assert others and all(other["types"] != best["types"] or other["cups"] != best["cups"] for other in others)


def test_conllu_reads_back_as_the_same_diagrams(qnlpc):
    corpus = written("It depends on you, sadly.", AMBIGUOUS, "What didn't she buy?", "Owls hunt. Mice hide.")
    Path("trees.conllu").write_text(text := qnlpc("compile", corpus, "--emit", "conllu").out)
    assert "2\tdepends\t_\tVERB\tVBZ\t_\t0\troot\t_\t_\n" in text and text.count("\troot\t") == 4
    first, again = (qnlpc("compile", source, "--emit", "pregroup").rows for source in (corpus, "trees.conllu"))
    assert [(row["types"], row["cups"]) for row in first] == [(row["types"], row["cups"]) for row in again]


def test_a_lexicon_gives_no_dependency_tree(qnlpc):
    Path("words.lex").write_text("owls : NP\nhunt : S\\NP\n")
    outcome = qnlpc("compile", written("owls hunt"), "--lexicon", "words.lex", "--emit", "conllu", status=1)
    assert "in.txt:1" in outcome.err and "no dependency tree" in outcome.err


def test_a_line_with_too_many_readings_fails_alone(qnlpc, monkeypatch):
    monkeypatch.setattr("qnlpc.grammars.chart.MAX_DERIVATIONS", 20)
    Path("words.lex").write_text("owls : NP\nof : (NP\\NP)/NP\n")
    corpus = written("owls" + " of owls" * 8, "owls")
    outcome = qnlpc("compile", corpus, "--lexicon", "words.lex", "--all-readings", "--emit", "pregroup", status=1)
    assert [row["line"] for row in outcome.rows] == [2] and "in.txt:1" in outcome.err


class NameAndVerb(Parser):
    def parse(self, sentences):
        leaves = Step(Rule.WORD, category("NP"), 0), Step(Rule.WORD, category(r"S\NP"), 1)
        return [Derivation(tuple(words), (*leaves, Step(Rule.BA, category("S"), 0, 1))) for words in sentences]


def test_an_installed_parser_is_found_by_name_and_stored(qnlpc, tmp_path, monkeypatch):
    (package := tmp_path / "plug-1.dist-info").mkdir()
    (package / "METADATA").write_text("Name: plug\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[qnlpc.parsers]\ntwo-words = plug:NameAndVerb\nother = json:loads\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sys.modules, "plug", sys.modules.get(__name__) or type(sys)("plug"))
    sys.modules["plug"].NameAndVerb = NameAndVerb
    qnlpc("train", written("0 the the", "1 of and"), "--parser", "two-words", "--reader", "discocat", "-o", "model")
    rows = qnlpc("compile", "in.txt", "--model", "model", "--emit", "pregroup").rows
    assert [row["types"] for row in rows] == [[["n"], ["n.r", "s"]]] * 2
    assert "subclass of Parser" in qnlpc("compile", "in.txt", "--parser", "other", status=2).err
    assert "did you mean 'english-large'" in qnlpc("compile", "in.txt", "--parser", "english-larg", status=2).err


def test_a_model_of_another_parser_gets_the_types_that_it_knows():
    """The model is trained on the second reading, as if an earlier parser had preferred that."""
    first, *others = Compiler().parse(AMBIGUOUS, all_readings=True)
    second = next(each for each in others if types(each) != types(first))
    examples = Compiler().parse([second.parse.derivation, "owls hunt"])
    model = api.train([each._replace(label=label) for each, label in zip(examples, "01")], reader="discocat", epochs=1)
    older = replace(model, details=model.details | {"parser_weights": "0" * 64})
    assert types(Compiler(model=model).parse(AMBIGUOUS)[0]) == types(first) != types(second)
    assert types(Compiler(model=older).parse(AMBIGUOUS)[0]) == types(second)


def test_training_and_prediction_give_a_line_the_same_root_and_types():
    texts = ["a long film", "shows promise", "the plot drags", "love hurts", "fine", "the train stops", "price rises"]
    natural, rooted = Compiler().parse(texts), Compiler(root="S")
    assert [each.parse for each in rooted.rerooted(natural)] == [each.parse for each in rooted.parse(texts)]


@pytest.mark.filterwarnings("ignore")
def test_the_large_parser():
    texts = ["The hungry fox that the owl fears does not chase hares.", "Men cook and women code.", "“Zoë’s” 東京 😀"]
    fox, men, _ = Compiler(parser="english-large").parse(texts)
    assert types(fox)[3:8] == ["n.r n n.l.l s.l", "n n.l", "n", "n.r s n.l", "n.r s s.l n"]
    assert types(men) == ["n", "n.r s", "s.r s s.l", "n", "n.r s"]
    assert not fox.parse.doubtful and fox.parse.confidence != EnglishParser().parse([fox.parse.words])[0].confidence
