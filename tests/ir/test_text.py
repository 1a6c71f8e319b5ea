import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import circuits, derivations, diagrams, pregroups

from qnlpc import QnlpcError
from qnlpc.ir import Pregroup, Unit, category, from_text, parse_type, to_text
from qnlpc.passes.circuit_ansatze import Sim14
from qnlpc.passes.to_network import circuit_to_network

networks = diagrams(discards=True, daggers=False).map(Sim14("n=2", ancillas=1, discard=True).network)


@pytest.mark.parametrize(
    "level",
    [
        derivations(),
        pregroups(),
        diagrams(discards=True),
        circuits(discards=True),
        networks,
        circuits().map(circuit_to_network),
    ],
    ids=["derivation", "pregroup", "diagram", "circuit", "network", "network of gates"],
)
@given(data=st.data())
def test_every_level_round_trips(level, data):
    unit = Unit(data.draw(level), 3, "a text", "a label")
    assert from_text(to_text(unit)) == [unit]


@given(st.text())
def test_any_word_survives(word):
    parse = Pregroup((word,), (parse_type("n"),), ())
    assert from_text(to_text(parse, parse.to_diagram())) == [Unit(parse), Unit(parse.to_diagram())]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("diagram {\n  cup %0 %1\n  output\n}", "wire %0 is not made yet"),
        ("diagram {\n  input %0:n %1:n\n  cup %0 %1\n  output\n}", r"cannot go from \(n n\) to \(\)"),
        ("diagram {\n  input %0:n\n  output\n}", "wire %0 is never used"),
        ("diagram {\n  input %0:n\n  output %0 %0\n}", "used twice"),
        ("diagram {\n  input %0:n\n  mug %0\n  output\n}", "x.ir:4:3: `mug` is not one of"),
        ("circuit 1 {\n  rx q0\n  output q0\n}", "takes 1 qubit.* and one angle"),
        ("circuit 1 {\n  rx(p0) q0\n  output q0\n}", "slot beyond"),
        ("circuit 1 {\n  postselect q0\n  h q0\n  output\n}", "q0 has ended"),
        ("circuit 2 {\n  cx q0 q1\n  output q0\n}", "q1 is neither an output"),
        ("circuit 1 {\n  h q0 @\n  output q0\n}", "x.ir:3:8: expected"),
        ("circuit 1 {\n  rx(2 p0) q0\n  output q0\n}", "x.ir:3:5: expected angle"),
        ('diagram {\n  $1 = "a" ()\n  output\n}', r"x.ir:3:3: found \$1 where \$0 is due"),
        ("network {\n  sizes 2\n  zero [0]\n  output\n}", "loose end"),
        ('pregroup {\n  "a" (n n.l)\n  cups [0 1]\n}', "n needs n.r on its right"),
        ('derivation {\n  #0 = word `N` "a"\n  #1 = word `N` "b"\n  #2 = fa `N` #0 #1\n}', "fa cannot make N"),
    ],
)
def test_a_fault_is_named(body, message):
    with pytest.raises(QnlpcError, match=message):
        from_text(f"qnlpc 1\n{body}", "x.ir")


def test_spacing_and_comments_are_free():
    tidy = """qnlpc 1
    diagram {
      $0 = "a" (n s)
      %0:n %1:s = box $0
      output %0 %1
    }
    circuit 2 {
      $0 = "a" () slots 2
      crz(p0 + -0.5*p1 + 1e+2) q0 q1
      output q0 q1
    }"""
    loose = tidy.replace("(", "(\t").replace(")", " )").replace(":", " : ").replace("*", " * ")
    loose = loose.replace(" + ", "+").replace(" q", "   q").replace("\n", " // a note\n\n")
    assert from_text(loose) == from_text(tidy)
    assert from_text(tidy)[1].ir.ops[0].angle == (100.0, ((0, 1.0), (1, -0.5)))


@pytest.mark.parametrize(("fault", "place"), [("h q0 @", "15:8"), ("rx q0", "14:1")])
def test_a_fault_in_a_later_sentence_keeps_its_line(fault, place):
    units = [f'sentence 1 "a"\ncircuit 1 {{\n  {op}\n  output q0\n}}\n' for op in ("h q0", "x q0", fault)]
    with pytest.raises(QnlpcError, match=f"x.ir:{place}: "):
        from_text("// three\nqnlpc 1\n" + "".join(units), "x.ir")


def test_a_later_format_is_refused():
    with pytest.raises(QnlpcError, match="IR format 2"):
        from_text("qnlpc 2\nsomething new")


@pytest.mark.parametrize(
    ("written", "type_"),
    [
        (r"(S[dcl]\NP)/NP", "n.r s n.l"),
        (r"S\NP/PP", "n.r s p.l"),
        (r"(NP\NP)/(S\NP)", "n.r n s.l n"),
        (r"(NP\NP)/(S/NP)", "n.r n n.l.l s.l"),
        (r"(S\NP)\(S\NP)", "s.r n.r.r n.r s"),
    ],
)
def test_categories_have_lambeqs_types(written, type_):
    assert category(written).type == parse_type(type_)
    assert category(str(category(written))) is category(written)


@pytest.mark.parametrize("written", ["", "S/", "(S", "S)", "S NP", "S//NP", "S[", "/".join("S" * 300)])
def test_a_malformed_category_is_refused(written):
    with pytest.raises(QnlpcError, match="is not a CCG category"):
        category(written)
