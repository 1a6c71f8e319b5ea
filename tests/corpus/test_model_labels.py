"""Where there is a model, its labels and its task decide what a label is."""

from pathlib import Path

import pytest

from qnlpc import Layout, QnlpcError, read_corpus

WORDS, NUMBERS, SCORES = Layout().for_model(["music", "sport"]), Layout().for_model("01"), Layout().for_model((), 0, 5)


def read(content, layout):
    Path("t.txt").write_text(content)
    return [(example.label, example.text) for example in read_corpus("t.txt", layout)]


@pytest.mark.parametrize("layout", [WORDS, NUMBERS, SCORES])
def test_numbers_that_the_model_lacks_are_words(layout):
    lines = ["30 dogs bark", "12 chefs cook meals", "1999 was a good year"]
    assert read("\n".join(lines), layout) == [(None, line) for line in lines]


@pytest.mark.parametrize(
    ("content", "layout"),
    [
        ("sport She kicks a ball.", WORDS),
        ("She kicks a ball. sport", WORDS),
        ("garden She plants a rose.\ngarden He digs.", WORDS),
        ("1 owls hunt", NUMBERS),
        ("owls hunt 1", NUMBERS),
        ("2.5 owls hunt", SCORES),
        ("garden She plants a rose.\nsport She kicks a ball.\nmusic She sings.", WORDS),
        ("garden She plants a rose.\n" * 9 + "sport She kicks a ball.", WORDS),
        ("1 owls hunt\n0 chefs cook\n2 judges read\n2 lawyers argue", NUMBERS),
        ("owls hunt 1\nchefs cook 0\njudges read 2", NUMBERS),
    ],
)
def test_what_may_be_a_label_or_a_word_stops(content, layout):
    with pytest.raises(QnlpcError, match="or labelled=False"):
        read(content, layout)


@pytest.mark.parametrize("pattern", ["{0} {1}\n", "{0}\t{1}\n", "{1}\t{0}\n", "{0},{1}\n"])
def test_a_new_class_among_many_known_ones_is_a_label(pattern):
    rows = [("garden", "She plants a rose."), *[("sport", "She kicks a ball."), ("music", "She sings.")] * 6]
    assert read("".join(pattern.format(*row) for row in rows), WORDS) == rows


def test_one_line_is_cut_at_its_delimiter():
    assert read("She kicks a ball.\tsport", WORDS) == [("sport", "She kicks a ball.")]
    assert read("I like music", WORDS) == [(None, "I like music")]


def test_scores_and_other_spellings_of_a_number_are_labels():
    assert read("5.5 owls hunt\n0.25 chefs cook", SCORES) == [("5.5", "owls hunt"), ("0.25", "chefs cook")]
    assert read("1.0 owls hunt\n0.0 chefs cook", NUMBERS) == [("1.0", "owls hunt"), ("0.0", "chefs cook")]
