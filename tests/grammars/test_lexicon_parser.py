from math import comb

import pytest

from qnlpc import Compiler, QnlpcError
from qnlpc.ir import Rule, format_type


@pytest.fixture(scope="module")
def wildlife(checkout):
    return Compiler(lexicon=str(checkout / "examples/lexicons/wildlife.lex"))


@pytest.fixture
def grammar(tmp_path):
    def compiler(text, **options):
        (tmp_path / "g.lex").write_text(text, encoding="utf-8")
        return Compiler(lexicon=str(tmp_path / "g.lex"), **options)

    return compiler


def rules(sentence):
    sentence.parse.derivation.verify()
    return {step.rule for step in sentence.parse.derivation.steps}


def types(sentence):
    return dict(zip(sentence.parse.pregroup.words, map(format_type, sentence.parse.pregroup.types)))


def swaps(sentence):
    return sum(node.kind == "swap" for node in sentence.ir.nodes)


@pytest.mark.parametrize("name", ["wildlife", "dutch", "japanese"])
def test_the_examples_parse(checkout, name):
    corpus = checkout / f"examples/corpora/{name}.txt"
    sentences = list(Compiler(lexicon=str(checkout / f"examples/lexicons/{name}.lex")).read(corpus))
    assert len(sentences) == len(corpus.read_text(encoding="utf-8").splitlines())
    for sentence in sentences:
        sentence.parse.derivation.verify()
        sentence.ir.verify()
        assert format_type(sentence.ir.cod) == "s"


def test_application(wildlife):
    (sentence,) = wildlife.parse("Owls hunt mice.")
    assert types(sentence) == {"owls": "n", "hunt": "n.r s n.l", "mice": "n"}
    assert sentence.parse.pregroup.cups == ((0, 1), (3, 4))


def test_an_object_relative_needs_raising_and_composition(wildlife):
    (sentence,) = wildlife.parse("mice that owls fear sleep")
    assert {Rule.FTR, Rule.FC} <= rules(sentence)
    assert types(sentence)["that"] == "n.r n n.l.l s.l"
    assert sentence.parse.pregroup.cups == ((0, 1), (2, 9), (3, 8), (4, 7), (5, 6))


def test_crossed_composition_adds_swaps_and_keeps_types(wildlife):
    crossed, plain = wildlife.parse(["owls catch quietly mice", "owls catch mice quietly"])
    assert Rule.BX in rules(crossed)
    assert types(crossed) == types(plain)
    assert swaps(crossed) > 0 == swaps(plain)


def test_generalised_crossed_composition(checkout):
    compiler = Compiler(lexicon=str(checkout / "examples/lexicons/dutch.lex"))
    (sentence,) = compiler.parse("dat Anna Pieter de uil de muis zag helpen vangen")
    assert Rule.GFX in rules(sentence) or Rule.GFC in rules(sentence)
    parse = sentence.parse.pregroup
    owner = [word for word, type_ in zip(parse.words, parse.types) for _ in type_]
    joined = {(owner[left], owner[right]) for left, right in parse.cups}
    assert {("Anna", "zag"), ("Pieter", "zag"), ("de", "helpen"), ("de", "vangen")} <= joined


def test_coordination_and_commas(wildlife):
    (sentence,) = wildlife.parse('"Owls, foxes, and herons sleep and wait!"')
    parse = sentence.parse.pregroup
    assert parse.words == ("owls", ",", "foxes", "and", "herons", "sleep", "and", "wait")
    assert [format_type(parse.types[i]) for i in (1, 3, 6)] == ["n.r n n.l", "n.r n n.l", "s.r n.r.r n.r s s.l n"]


def test_a_unary_rule_retypes_the_head(wildlife):
    assert types(wildlife.parse("owls hunting mice sleep")[0])["hunting"] == "n.r n n.l"


def test_pregroup_types_and_categories_mix(grammar):
    compiler = grammar("the : NP/N\ncat, dog : n\nsees : n.r s n.l\nwho : n.r @ n @ s.l @ n\nsleeps : S\\NP")
    assert types(compiler.parse("the cat who sees the dog sleeps")[0])["who"] == "n.r n s.l n"


@pytest.mark.parametrize("phrases", [1, 2, 3, 5])
def test_readings_of_prepositional_phrases_are_the_catalan_numbers(grammar, phrases):
    compiler = grammar("a : NP\nof : (NP\\NP)/NP\nsleeps : S\\NP")
    text = "a" + " of a" * phrases + " sleeps"
    readings = compiler.parse(text, all_readings=True)
    assert len(readings) == comb(2 * phrases, phrases) // (phrases + 1)
    assert readings[0].ir == compiler.parse(text)[0].ir


def test_the_first_entry_is_preferred(grammar):
    for first, second in (("NP", "PP"), ("PP", "NP")):
        compiler = grammar(f"x : {first} | {second}\nf : S/NP | S/PP\ng : S/PP")
        assert types(compiler.parse("g x")[0])["x"] == "p"
    assert types(grammar("x : NP | PP\nf : S/NP | S/PP").parse("f x")[0])["x"] == "n"
    assert types(grammar("x : PP | NP\nf : S/PP | S/NP").parse("f x")[0])["x"] == "p"


def test_features_must_agree(grammar):
    compiler = grammar("she : NP[sg]\nthey : NP[pl]\nsleeps : S\\NP[sg]")
    assert compiler.parse("she sleeps")
    with pytest.raises(QnlpcError, match="no rule combines"):
        compiler.parse("they sleeps")


def test_unary_rules_may_form_a_cycle(grammar):
    compiler = grammar("%unary A => B\n%unary B => A\na : A\nf : S/B")
    assert len(compiler.parse("f a", all_readings=True)) == 1


def test_a_long_sentence(wildlife):
    (sentence,) = wildlife.parse("owls fear " + "small " * 400 + "mice")
    assert len(sentence.ir.boxes) == 403


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "owls hnt mice",
            r"1:6: unknown word 'hnt'; the nearest in the lexicon is 'hunt'\n  owls hnt mice\n       \^\^\^$",
        ),
        ("owls sleep the fox", r"1:12: no parse: no rule combines \[owls sleep\] S\[dcl\] \+ \[the fox\] NP"),
        ("catch mice", r"the words make \[catch mice\] S\[dcl\].NP, but the root must be S"),
        ("...", "no parse"),
        ("owls " * 501, "at most 500"),
    ],
)
def test_a_failure_names_place_and_cause(wildlife, text, message):
    with pytest.raises(QnlpcError, match=message):
        wildlife.parse(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a : N\nb N", r"g.lex:2:\d+: "),
        ("a : N\nb : (S\\NP", "g.lex:2:5: .* a bracket is not closed"),
        ("a : n.l s", "no word can have the type"),
        ("%without xy\na : N", "g.lex:1:10: `xy` is not one of"),
        ("# nothing", "no entries"),
    ],
)
def test_a_bad_lexicon_names_place_and_cause(grammar, text, message):
    with pytest.raises(QnlpcError, match=message):
        grammar(text).parse("a")


def test_a_fault_in_the_lexicon_is_told_once(qnlpc, tmp_path):
    (tmp_path / "a.lex").write_text("owls : N\nhunt : (S\\NP\n")
    (tmp_path / "a.txt").write_text("owls hunt\n" * 3)
    assert qnlpc("compile", "a.txt", "--lexicon", "a.lex", status=1).err.count("a.lex:2:") == 1
