"""A file is read rightly, or refused with its line."""

from pathlib import Path

import pytest

from qnlpc import Layout, QnlpcError, Reporter, read_corpus

WESTERN = ["Zoë loves the café.", "Chefs don’t cook “crème brûlée”."]
POLISH = ["Łukasz odwiedza Łódź.", "Żółw śpi w środku dnia."]
RUSSIAN = ["кошка спит на окне", "собака бежит домой"]
JAPANESE = ["猫が窓のそばで寝ている。", "犬が公園を走る。"]
FILLER = b"Owls hunt mice.\n" * 20_000


def texts(content, reporter=None, **layout):
    Path("t.txt").write_bytes(content)
    return [example.text for example in read_corpus("t.txt", Layout(**layout), reporter)]


@pytest.mark.parametrize(
    ("lines", "encoding"),
    [
        *((WESTERN, name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252", "mac-roman")),
        *((POLISH, name) for name in ("utf-8", "cp1250", "iso8859-2")),
        *((RUSSIAN, name) for name in ("utf-16", "cp1251", "koi8-r")),
        *((JAPANESE, name) for name in ("utf-8", "shift-jis", "euc-jp")),
    ],
)
def test_the_usual_encodings_are_read_and_named(lines, encoding):
    reporter = Reporter()
    assert texts("\n".join(lines).encode(encoding), reporter) == lines
    assert ["is not UTF-8" in note for note in reporter.notes] == [True] * (not encoding.startswith("utf-8"))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_far_into_a_file(encoding):
    assert texts(FILLER + "The café closed.\n".encode(encoding))[-1] == "The café closed."


@pytest.mark.parametrize("lines", [WESTERN, POLISH, RUSSIAN, JAPANESE, [*FILLER.decode().splitlines(), "Zoë left."]])
def test_utf8_with_a_stray_byte_is_refused_at_its_line(lines):
    with pytest.raises(QnlpcError, match="`encoding`") as refusal:
        texts("\n".join(lines).encode() + b"\nBakers bake g\xe2teaux.\n")
    assert refusal.value.location.line == len(lines) + 1


def test_a_named_encoding_is_obeyed():
    reporter = Reporter()
    assert texts("Ąžuolas auga.".encode("cp1257"), reporter, encoding="cp1257") == ["Ąžuolas auga."]
    assert reporter.notes == []
    with pytest.raises(QnlpcError, match=r"t.txt:2:1: this is not utf-8 text"):
        texts(b"owls hunt\ncaf\xe9s close\n", encoding="utf-8")
    for name in ("klingon", "hex"):
        with pytest.raises(QnlpcError, match="is no text encoding"):
            texts(b"owls hunt", encoding=name)
