"""Read the wires back out of the terminal's text, as a person would, and compare them with the diagram's."""

import re
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import given, settings
from strategies import diagrams, pregroups

from qnlpc import Compiler, draw
from qnlpc.ir import Box, DiagramBuilder, Kind, Pregroup, Simple
from qnlpc.ir.errors import LimitError
from qnlpc.passes.manager import PassManager

ARMS = {"│": "ud", "─": "lr", "╯": "ul", "╰": "ur", "╮": "dl", "╭": "dr", "├": "udr", "┤": "udl", "┴": "ulr"}
ARMS |= {"┬": "dlr", "┼": "udlr", "●": "udlr", "╧": "u", "╵": "u", "╷": "d", " ": ""}


class Nets:
    """Union-find. `ends` has, for each net, what it is attached to."""

    def __init__(self):
        self.parent, self.attached = {}, []

    def find(self, item):
        while item in self.parent:
            item = self.parent[item]
        return item

    def join(self, a, b):
        if (a := self.find(a)) != (b := self.find(b)):
            self.parent[a] = b

    def ends(self):
        nets = defaultdict(list)
        for item, end in self.attached:
            nets[self.find(item)].append(end)
        return Counter(tuple(sorted(ends)) for ends in nets.values())


def wired(diagram):
    nets = Nets()
    nets.attached += [(wire, f"top {k}") for k, wire in enumerate(diagram.inputs)]
    nets.attached += [(wire, f"bottom {k}") for k, wire in enumerate(diagram.outputs)]
    for kind, inputs, outputs, box in diagram.nodes:
        legs = inputs + outputs
        if box >= 0:
            name = diagram.boxes[box].name + {Kind.BENT: "ᵀ", Kind.DAGGER: "†"}.get(kind, "")
            nets.attached += [(wire, f"{name} in {k}") for k, wire in enumerate(inputs)]
            nets.attached += [(wire, f"{name} out {k}") for k, wire in enumerate(outputs)]
            continue
        for a, b in zip(inputs, outputs[::-1]) if kind is Kind.SWAP else pairwise(legs):
            nets.join(a, b)
        if kind in (Kind.SPIDER, Kind.DISCARD):
            nets.attached.append((legs[0], "●" if kind is Kind.SPIDER else "╧"))
    return nets.ends()


def traced(text, diagram):
    rows = text.splitlines()
    grid = defaultdict(lambda: " ", {(x, y): letter for y, row in enumerate(rows) for x, letter in enumerate(row)})
    nets = Nets()
    for y, row in enumerate(rows):
        for box in re.finditer("┌[─┴]*┐", row):
            left, right = box.span()
            name = re.fullmatch(r"│ *(\S+) *│", rows[y + 1][left:right])[1]
            assert re.fullmatch("└[─┬]*┘", rows[y + 2][left:right])
            above = [x for x in range(left, right) if row[x] == "┴"]
            below = [x for x in range(left, right) if rows[y + 2][x] == "┬"]
            numbered = name.endswith("ᵀ") and len(above) > 1
            for k, x in enumerate(above):
                nets.attached.append(((x, y, "u"), f"{name} in {int(grid[x, y - 1]) - 1 if numbered else k}"))
            nets.attached += [((x, y + 2, "d"), f"{name} out {k}") for k, x in enumerate(below)]
            grid.update({(x, y + down): " " for x in range(left, right) for down in range(3)})
            grid.update({(x, y): "╵" for x in above} | {(x, y + 2): "╷" for x in below})
    for name, y, wires in (("top", 0, diagram.inputs), ("bottom", len(rows) - 1, diagram.outputs)):
        ends = [x for x in range(len(rows[y])) if grid[x, y] == "│"] if wires else []
        nets.attached += [((x, y, "u"), f"{name} {k}") for k, x in enumerate(ends)]
    on_spider = {
        (x, y)
        for y, row in enumerate(rows)
        for bus in re.finditer("(?:[╰╭├][─┴┬┼]*)?●(?:[─┴┬┼]*[╯╮┤])?", row)
        for x in range(*bus.span())
    }
    for (x, y), letter in list(grid.items()):
        arms = ARMS.get(letter, "ud")  # a wire runs through its tag
        for a, b in ("ud", "lr") if letter == "┼" and (x, y) not in on_spider else pairwise(arms):
            nets.join((x, y, a), (x, y, b))
        if "d" in arms and "u" in ARMS.get(grid[x, y + 1], "ud"):
            nets.join((x, y, "d"), (x, y + 1, "u"))
        if "r" in arms and "l" in ARMS.get(grid[x + 1, y], "ud"):
            nets.join((x, y, "r"), (x + 1, y, "l"))
        if letter in "●╧":
            nets.attached.append(((x, y, "u"), letter))
    return nets.ends()


def check(diagram):
    diagram = replace(diagram, boxes=tuple(box._replace(name=f"w{k}") for k, box in enumerate(diagram.boxes)))
    text = draw(diagram).text()
    assert traced(text, diagram) == wired(diagram), text
    return text


@settings(max_examples=max(250, settings().max_examples))
@given(diagrams(discards=True))
def test_any_diagram_is_wired_as_drawn(diagram):
    check(diagram)
    check(PassManager().run("remove-swaps,remove-snakes,bend-cups", diagram))


@given(pregroups())
def test_any_parse_is_wired_as_drawn_with_its_words_in_a_row(pregroup):
    text = check(pregroup.to_diagram())
    assert re.findall(r"w\d+", text.splitlines()[1]) == [f"w{k}" for k in range(len(pregroup.words))]
    check(PassManager().run("remove-swaps,bend-cups", pregroup.to_diagram()))


@pytest.mark.parametrize(
    "options",
    [
        {"reader": "tree-unibox"},
        {"reader": "spiders"},
        {"rewrite": "default-rewrites,coordination,subject-rel-pronoun,object-rel-pronoun"},
        {"rewrite": "curry"},
    ],
    ids=str,
)
def test_readers_and_rewrites_are_wired_as_drawn(checkout, options):
    compiler = Compiler(lexicon=str(checkout / "examples/lexicons/wildlife.lex"), **options)
    for sentence in compiler.read(checkout / "examples/corpora/wildlife.txt"):
        check(sentence.ir)
        check(PassManager().run("remove-swaps,remove-snakes,bend-cups", sentence.ir))


def test_a_text_is_wired_as_drawn():
    text = "Anna met Tom. She likes Maria. Tom quickly gave Maria a book. Anna thinks that he reads the book."
    check(Compiler(reader="discocirc").parse(text)[0].ir)


def test_a_planar_parse_has_no_crossing_even_when_bent(checkout):
    for sentence in list(Compiler().read(checkout / "benchmarks/workloads/long.jsonl"))[:4]:
        assert not any(node.kind is Kind.SWAP for node in sentence.ir.nodes)
        assert "┼" not in check(sentence.ir) + check(PassManager().run("bend-cups", sentence.ir))


def test_the_dots_of_two_spiders_do_not_touch():
    builder = DiagramBuilder()
    (loose,) = builder.spider(Simple("n"), [], 1)
    left, right = builder.cap(Simple("n", -1), Simple("n", -2))
    builder.spider(Simple("n", -2), [right], 0)
    check(builder.build([left, loose]))


def test_deeply_nested_cups_are_wired_as_drawn():
    n, depth = Simple("n"), 40
    types = ((n,),) * depth + ((n.turned(1),),) * depth
    nested = Pregroup(("w",) * 2 * depth, types, tuple((depth - 1 - k, depth + k) for k in range(depth)))
    assert "┼" not in check(nested.to_diagram())


def test_the_tracer_notices_a_wrong_wire():
    n, adjoint = Simple("n"), Simple("n", 1)
    types = ((n,), (n,), (adjoint,), (adjoint,))
    nested, crossed = (Pregroup(tuple("abcd"), types, cups) for cups in (((0, 3), (1, 2)), ((0, 2), (1, 3))))
    assert traced(draw(nested).text(), nested.to_diagram()) == wired(nested.to_diagram())
    assert traced(draw(nested).text(), nested.to_diagram()) != wired(crossed.to_diagram())


def test_folding_keeps_to_the_width_and_loses_no_word(checkout):
    sentence = next(Compiler().read(checkout / "benchmarks/workloads/long.jsonl"))
    text = draw(sentence).text(60)
    assert max(map(len, text.splitlines())) <= 60
    assert re.findall("[a-z]+", " ".join(re.findall("┐.*\n(.*)", text))) == list(sentence.parse.words)


def test_sizes_past_the_limits_are_refused():
    long = Compiler(reader="stairs").parse("word " * 1100)[0]
    assert draw(long).svg().count(">word<") == 1100
    with pytest.raises(LimitError, match="write it to an SVG"):
        draw(long).text()
    with pytest.raises(LimitError, match="too large for PNG"):
        draw(long).png()
    builder = DiagramBuilder()
    with pytest.raises(LimitError, match="50,001 wires"):
        draw(builder.build(builder.box(Box("wide", (), (Simple("n"),) * 50_001))))
