import subprocess
import sys
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qnlpc.grammars.english import MAX_WORDS, EnglishParser, with_root
from qnlpc.grammars.lowering import to_pregroup
from qnlpc.grammars.tokeniser import tokenise
from qnlpc.ir.categories import category
from qnlpc.ir.errors import InputError, LimitError

TRANSITIVE, ADJECTIVE, ADVERB = "n.r s n.l", "n n.l", "s.r n.r.r n.r s"
AUXILIARY, OBJECT = "n.r s s.l n", "n.r n n.l.l s.l"


def parse(text, **options):
    [derivation] = EnglishParser(**options).parse([text.split()])
    derivation.verify()
    return derivation


def types(derivation):
    return [" ".join(map(str, type_)) for type_ in to_pregroup(derivation).types]


def outputs(derivation):
    lowered = to_pregroup(derivation)
    lowered.verify()
    cupped = {wire for cup in lowered.cups for wire in cup}
    wires = [str(wire) for type_ in lowered.types for wire in type_]
    return [wire for place, wire in enumerate(wires) if place not in cupped]


def leaves(derivation):
    return {step.left: step.category for step in derivation.steps if step.rule == "word"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Alice loves Bob .", ["n", TRANSITIVE, "n"]),
        ("hungry farmer grows cheap rice", [ADJECTIVE, "n", TRANSITIVE, ADJECTIVE, "n"]),
        ("The film is boring", [ADJECTIVE, "n", AUXILIARY, "n.r s"]),
        ("She did n't leave", ["n", AUXILIARY, ADVERB, "n.r s"]),
        ("She didn’t leave", ["n", AUXILIARY, "n.r s"]),
        ("it's a joke", ["s n.l", ADJECTIVE, "n"]),
        ("Zoë's dog barked", [ADJECTIVE, "n", "n.r s"]),
        ("animal that eats grass", ["n", "n.r n s.l n", TRANSITIVE, "n"]),
        ("owls that hunt", ["n", "n.r n s.l n", "n.r s"]),
        ("the book that she wrote", [ADJECTIVE, "n", "n.r n n.l.l s.l", "n", TRANSITIVE]),
        ("What did you buy ?", ["s n.l.l s.l", "s s.l n n.l", "n", TRANSITIVE]),
        ("Close the door !", [TRANSITIVE, ADJECTIVE, "n"]),
        ("Cats and dogs sleep", ["n", "n.r n n.l", "n", "n.r s"]),
        ("He said that she left", ["n", "n.r s s.l", "s s.l", "n", "n.r s"]),
        ("The book that Alice wrote won a prize .", [ADJECTIVE, "n", OBJECT, "n", *[TRANSITIVE] * 2, ADJECTIVE, "n"]),
        ("dogs that bark chase cats", ["n", "n.r n s.l n", "n.r s", TRANSITIVE, "n"]),
        ("Alice sends Bob flowers .", ["n", "n.r s n.l n.l", "n", "n"]),
        ("cooks fry eggs", ["n", TRANSITIVE, "n"]),
        ("Boil water .", [TRANSITIVE, "n"]),
        ("is the movie good", ["s s.l n n.l", ADJECTIVE, "n", "n.r s"]),
        ("The soup is not tasty", [ADJECTIVE, "n", AUXILIARY, ADVERB, "n.r s"]),
        ("I must not go", ["n", AUXILIARY, ADVERB, "n.r s"]),
        ("we can 't stay", ["n", AUXILIARY, ADVERB, "n.r s"]),
    ],
)
def test_word_types(text, expected):
    derivation = parse(text)
    assert types(derivation) == expected
    assert not derivation.glued


def test_a_contraction_leaves_the_rest_of_the_parse_alone():
    split, fused = (types(parse(f"If it rains , we {word} go , sadly .")) for word in ("wo n't", "won't"))
    assert fused == split[:5] + split[6:]


def test_headlines_without_determiners():
    phrases = [["teacher", "young doctor", "company"], ["writes", "sells", "wants"], ["report", "new product"]]
    for subject, verb, target in product(*phrases):
        nouns = [[ADJECTIVE] * phrase.count(" ") + ["n"] for phrase in (subject, target)]
        assert types(parse(f"{subject} {verb} {target}")) == [*nouns[0], TRANSITIVE, *nouns[1]]


@pytest.mark.parametrize(
    ("text", "natural"),
    [
        ("We left early .", ["s"]),
        ("a very long film about nothing", ["n"]),
        ("Great acting . Terrible plot . I loved it !", ["s"]),
        ("Close the door .", ["n.r", "s"]),
    ],
)
def test_roots(text, natural):
    assert outputs(parse(text)) == natural
    assert outputs(parse(text, root=category("S"))) == ["s"]
    assert outputs(with_root(parse(text), category("NP"))) == ["n"]


@pytest.mark.parametrize(
    "text",
    [
        "“Brilliant,” says José Müller—see https://example.org/a?b=1 😀👍🏽",
        "Only $4.99\u00a0 (50% off) & free  delivery :)",
        "東京 is great... isn’t it?!",
        "?!",
    ],
)
def test_no_word_is_dropped(text):
    tokens = [token.text for token in tokenise(text)]
    [derivation] = EnglishParser().parse([tokens])
    marks = {"“", "”", ",", "—", "(", ")", ":)", "...", "?!"}
    kept = to_pregroup(derivation).words
    assert derivation.words == tuple(tokens)
    assert kept and [word for word in kept if word not in marks] == [word for word in tokens if word not in marks]


COMMON = "the a dog film it who that what how is did n't 's it's don't likes see good not to of and , . ? ( \" -"
LINES = st.lists(st.sampled_from(COMMON.split()) | st.text(max_size=4), min_size=1, max_size=16)
CATEGORIES = st.sampled_from(["N", "NP", "N/N", r"S\NP", r"(S\NP)/NP", "PP/NP", "S/S", "conj"]).map(category)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(LINES)
def test_any_tokens_give_a_valid_derivation(tokens):
    [derivation] = EnglishParser(category("S")).parse([tokens])
    derivation.verify()
    assert derivation.words == tuple(tokens)
    assert outputs(derivation) == ["s"]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(LINES, st.dictionaries(st.sampled_from(COMMON.split()), st.lists(CATEGORIES, min_size=1, max_size=2)))
def test_overrides_always_hold(tokens, overrides):
    [derivation] = EnglishParser(category("S"), overrides).parse([tokens])
    derivation.verify()
    assert outputs(derivation) == ["s"]
    for place, found in leaves(derivation).items():
        assert found in overrides.get(tokens[place].lower(), [found])


def test_neighbours_adapt_to_an_override():
    derivation = parse("Alice sleeps in the park", overrides={"sleeps": [category(r"(S\NP)/PP")]})
    assert types(derivation) == ["n", "n.r s p.l", "p n.l", ADJECTIVE, "n"]
    assert not derivation.glued


def test_an_override_that_cannot_fit_is_glued():
    derivation = parse("Alice loves Bob", overrides={"bob": [category("Q")]})
    assert types(derivation)[2] == "q"
    assert derivation.glued


def test_a_parse_does_not_depend_on_its_batch():
    texts = ["Birds sing", "The man who sold the world has never been seen again .", "why not ?", "a cup of tea"]
    assert EnglishParser().parse([text.split() for text in texts * 3]) == [parse(text) for text in texts] * 3


def test_long_lines():
    prose = parse("The owl hunts mice . " * 400)
    assert (outputs(prose), prose.glued) == (["s"], False)
    endless = parse(" ".join(np.random.default_rng(0).choice(["owls", "hunt", "the", "and", "of"], 2000)))
    assert (outputs(endless), endless.glued) == (["s"], True)


def test_limits():
    assert EnglishParser().parse([]) == []
    with pytest.raises(InputError, match="at least one word"):
        EnglishParser().parse([[]])
    with pytest.raises(LimitError, match="10,001 words"):
        EnglishParser().parse([["a"] * (MAX_WORDS + 1)])


def test_parsing_imports_no_framework():
    program = (
        "import sys; from qnlpc.grammars.english import EnglishParser; EnglishParser().parse([['owls', 'hunt']]);"
        "print(*{'torch', 'spacy', 'transformers', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stdout.strip() == b""


VARIED = [
    "time flies like an arrow", "a moving story of love and loss", "old men and women dance", "fine , if slow",
    "she saw the man with the telescope", "shows promise but lacks focus", "what a waste of film", "stop",
]  # fmt: skip


@pytest.mark.parametrize("text", VARIED)
def test_a_final_stop_and_a_first_capital_change_nothing(text):
    parses = [parse(each) for each in (text, f"{text} .", text.capitalize())]
    assert len({(tuple(types(each)), to_pregroup(each).cups) for each in parses}) == 1


def test_title_case_and_capitals_are_read_as_lower_case():
    text = "court rejects new appeal"
    assert types(parse(text.title())) == types(parse(text.upper())) == ["n", TRANSITIVE, ADJECTIVE, "n"]


def test_readings_start_with_the_parse_and_share_out_the_confidence():
    parser, lines = EnglishParser(), [text.split() for text in VARIED]
    for best, readings in zip(parser.parse(lines), parser.readings(lines)):
        confidences = [each.confidence for each in readings]
        assert (readings[0], confidences[0]) == (best, best.confidence)
        assert confidences == sorted(confidences, reverse=True) and 0 <= sum(confidences) <= 1.001
        assert len(set(map(to_pregroup, readings))) == len(readings) <= 8
        for each in readings:
            each.verify()


def test_readings_have_both_attachments():
    [readings] = EnglishParser().readings([["she", "saw", "the", "man", "with", "the", "telescope"]])
    assert {"n.r n n.l", f"{ADVERB} n.l"} <= {types(each)[4] for each in readings}


def test_word_salad_is_doubtful_and_a_plain_sentence_is_not():
    plain, salad = parse("The owl hunts mice ."), parse("of hunts the the green and by mice if sleep")
    assert (plain.doubtful, salad.doubtful) == (False, True)
    assert plain.confidence > 0.8 > 0.2 > salad.confidence


def test_a_wanted_root_changes_only_lines_that_lack_it():
    lines = [text.split() for text in VARIED]
    for natural, rooted in zip(EnglishParser().parse(lines), EnglishParser(category("S")).parse(lines)):
        assert outputs(rooted) == ["s"]
        assert natural == rooted or outputs(natural) != ["s"]
