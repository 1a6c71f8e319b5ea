import pytest

from qnlpc.grammars.auto import read_auto
from qnlpc.grammars.lowering import to_pregroup
from qnlpc.ir.errors import InputError


def leaf(category, word):
    return f"(<L {category} X X {word} {category}>)"


def node(category, *children):
    return f"(<T {category} 0 {len(children)}> {' '.join(children)} )"


def noun(word):
    return node("NP", leaf("N", word))


def read(text):
    [(_, derivation)] = read_auto(text, "trees.auto")
    derivation.verify()
    return derivation


def typed(derivation):
    parse = to_pregroup(derivation)
    parse.verify()
    return [f"{word}: {' '.join(map(str, type_))}" for word, type_ in zip(parse.words, parse.types)]


HUNT = leaf(r"(S[dcl]\NP)/NP", "hunt")
SENTENCE = node("S[dcl]", node("S[dcl]", noun("owls"), node(r"S[dcl]\NP", HUNT, noun("mice"))), leaf(".", "."))
OBJECT_GAP = node("S[dcl]/NP", node(r"S/(S\NP)", noun("owls")), HUNT)
RELATIVE = node("NP", noun("mice"), node(r"NP\NP", leaf(r"(NP\NP)/(S[dcl]/NP)", "that"), OBJECT_GAP))
COORDINATION = node(
    "NP",
    noun("owls"),
    node("NP[conj]", leaf(",", ","), node("NP", noun("bats"), node("NP[conj]", leaf("conj", "and"), noun("cats")))),
)
NEGATION = node(r"(S[dcl]\NP)/NP", leaf(r"(S[dcl]\NP)/NP", "are"), leaf(r"(S\NP)\(S\NP)", "not"))


def test_line_numbers_skip_headers():
    text = f"ID=1 PARSER=GOLD\r\n{SENTENCE}\r\n\r\nID=2\r\n{RELATIVE} \r\n"
    assert [(line, str(found.root)) for line, found in read_auto(text, "x")] == [(2, "S[dcl]"), (5, "NP")]


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        (SENTENCE, "unary unary fa ba rp"),
        (RELATIVE, "unary unary ftr fc fa ba"),
        (COORDINATION, "unary unary unary conj ba conj ba"),
        (NEGATION, "bx"),
    ],
)
def test_rules_are_inferred(text, rules):
    derivation = read(text)
    assert [step.rule for step in derivation.steps if step.rule != "word"] == rules.split()
    assert not derivation.glued


def test_word_types():
    assert typed(read(RELATIVE)) == ["mice: n", "that: n.r n n.l.l s.l", "owls: n", "hunt: n.r s n.l"]
    assert typed(read(COORDINATION)) == ["owls: n", ",: n.r n n.l", "bats: n", "and: n.r n n.l", "cats: n"]


def test_an_unlisted_unary_rule_retypes_the_head():
    derivation = read(node("S", node("S/S", leaf("PP", "here")), leaf("S", "yes")))
    assert typed(derivation) == ["here: s s.l", "yes: s"]
    assert not derivation.glued


def test_an_unexplained_binary_node_is_glued():
    derivation = read(node("NP", noun("owls"), noun("birds")))
    assert typed(derivation) == ["owls: n", "birds: n.r n"]
    assert derivation.glued


def test_extended_format_and_awkward_words():
    assert read("(<T N fa 1 2> (<L N/N big big JJ O I-NP N/N>) (<L N owls owl NNS O I-NP N>) )").words == (
        "big",
        "owls",
    )
    words = node("N", leaf("N/N", ">)"), node("N", leaf("LRB", "-LRB-"), leaf("N", r"1\/2")))
    assert read(words).words == (">)", "(", "1/2")


def test_a_deep_tree_needs_no_recursion():
    text = f"(<T N 1 2> {leaf('N/N', 'big')} " * 3000 + leaf("N", "owl") + " )" * 3000
    assert len(read(text).words) == 3001


@pytest.mark.parametrize(
    ("text", "column", "cause"),
    [
        ("owls hunt", 1, "expected"),
        (")", 1, "expected"),
        ("(<T NP 0 1> (<L N X owls>) )", 13, "expected"),
        ("(<T NP 0 1> (<L N X X owls N>)", 1, "never closed"),
        ("(<T NP 0 2> (<L N X X owls N>) )", 1, "declares 2 and has 1"),
        ("(<L (N/N X X big N/N>)", 5, "not a CCG category"),
        ("(<L N X X owls N>) )", 20, "follows the end"),
    ],
)
def test_errors_have_a_place(text, column, cause):
    with pytest.raises(InputError, match=f"trees.auto:2:{column}: .*{cause}"):
        read(f"ID=1\n{text}")


def test_reading_can_go_on_after_an_error():
    errors = []
    assert [line for line, _ in read_auto(f"oops\n{SENTENCE}", "x", errors.append)] == [2]
    assert [error.location.line for error in errors] == [1]


@pytest.mark.parametrize(
    ("failure", "line"),
    [
        ("(<L NP NN NN fail N>)", 2),
        ("(<L NP POS POS FAILED NP>)", 2),
        ("(<L NP FAILED XX XX XX XX NP>)", 2),
        ("", 1),
    ],
)
def test_a_parser_s_failure_is_no_sentence(failure, line):
    errors, text = [], f"ID=1, log probability=-inf\n{failure}\nID=2\n{noun('fail')}\nID=3\n"
    assert [found.words for _, found in read_auto(text, "x", errors.append)] == [("fail",)]
    assert [(error.location.line, "failed" in error.message) for error in errors] == [(line, True), (5, True)]


def test_only_the_best_of_an_n_best_list_is_read():
    second_best = node("NP", leaf("N", "owls"))
    entries = [(1, noun("owls")), (1, second_best), (2, noun("owls")), (2, noun("bats"))]
    text = "".join(f"ID={name}, log probability=-0.5\nscore= -0.5\n{tree}\n" for name, tree in entries)
    assert [line for line, _ in read_auto(text, "x")] == [3, 9, 12]
    assert len(list(read_auto(f"{SENTENCE}\n{SENTENCE}", "x"))) == 2


def test_escapes_inside_a_word_are_decoded():
    assert read(node("N", leaf("N/N", "-LAB-b-RAB-"), leaf("N", ":-RRB-"))).words == ("<b>", ":)")


def test_japanese_features():
    plain, subject, sentence = "NP[case=nc,mod=nm,fin=f]", "NP[case=ga,mod=nm,fin=f]", "S[mod=nm,form=base,fin=f]"
    crane = node(subject, leaf(plain, "鶴"), leaf(f"{subject}\\{plain}", "が"))
    derivation = read(node(sentence, crane, leaf(f"{sentence}\\{subject}", "舞う")))
    assert typed(derivation) == ["鶴: n", "が: n.r n", "舞う: n.r s"]
    assert not derivation.glued
