"""Every way of keeping the same corpus gives the same examples."""

import csv
import io
import json
import textwrap
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qnlpc import Compiler, Layout, QnlpcError, Reporter
from qnlpc.corpus import read_corpus
from qnlpc.reporting import TolerantReporter

ROWS = [
    ("Owls hunt mice.", "wild"),
    ("The café serves crêpes, and tea…", "tame"),
    ('She said "no" twice', "tame"),
    ("Foxes don't sleep; they wait", "wild"),
    ("Chefs cook 3 meals", "tame"),
    ("Bats fly at night", "wild"),
]
NUMBERED = [(text, str(int(label == "wild"))) for text, label in ROWS]
TEXTS = [text for text, _ in ROWS]


class Lenient(Reporter):
    def failed(self, error):
        self.notes.append(str(error))


def read(name, content=None, reporter=None, **layout):
    if content is not None:
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(read_corpus(name, Layout(**layout), reporter))


def labelled(*arguments, **layout):
    return [(example.text, example.label) for example in read(*arguments, **layout)]


def table(rows, delimiter=",", **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter, lineterminator="\n", **dialect).writerows(rows)
    return buffer.getvalue()


def each(pattern, rows):
    return "".join(pattern.format(text=text, label=label) + "\n" for text, label in rows)


def workbook(**sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


FORMS = {
    "first.txt": lambda rows: each("{label}  {text}", rows),
    "last.txt": lambda rows: each("{text} {label}", rows),
    "tab-first.txt": lambda rows: each("{label}\t{text}", rows),
    "tab-last.txt": lambda rows: each("{text}\t{label}", rows),
    "fasttext.txt": lambda rows: each("__label__{label} {text}", rows),
    "headed.txt": lambda rows: "label sentence\n" + each("{label} {text}", rows),
    "table.txt": lambda rows: table([("sentence", "class"), *rows]),
    "bare.csv": table,
    "semicolons.csv": lambda rows: table([row[::-1] for row in rows], ";"),
    "unquoted.csv": lambda rows: "label,text\n" + each("{label},{text}", rows),
    "all-quoted.csv": lambda rows: table([("Text", "Label"), *rows], quoting=csv.QUOTE_ALL),
    "unknown-names.csv": lambda rows: table([("Zeile", "Art"), *rows], ";"),
    "hinted.csv": lambda rows: "sep=|\n" + table(rows, "|"),
    "indexed.csv": lambda rows: table([(i, *row) for i, row in enumerate(rows)]),
    "titled.csv": lambda rows: "My corpus,\n,\n" + table([("text", "label"), *rows[:2], ("", ""), *rows[2:]]),
    "extra.csv": lambda rows: table([("id", "y", "note", "text"), *((7, b, "seen by me", a) for a, b in rows)]),
    "broken-lines.csv": lambda rows: table([(text.replace(" ", "\n", 1), label) for text, label in rows]),
    "pandas.csv": lambda rows: table([(0, 1), *rows]),
    "pandas-indexed.csv": lambda rows: table([("", 0, 1), *((i, *row) for i, row in enumerate(rows))]),
    "pandas.txt": lambda rows: "0\t1\n" + each("{label}\t{text}", rows),
    "dated.csv": lambda rows: table([(f"2031/3/{i % 2 + 1}", *row) for i, row in enumerate(rows)]),
    "columns.json": lambda rows: json.dumps({"text": [a for a, _ in rows], "label": [b for _, b in rows]}),
    "pandas.json": lambda rows: json.dumps({n: dict(enumerate(c)) for n, c in zip(("text", "label"), zip(*rows))}),
    "pandas-split.json": lambda rows: json.dumps({"columns": ["text", "label"], "index": [0], "data": rows}),
    "totals.csv": lambda rows: table([("text", "label"), *rows, ("Total", 3)]),
    "bare-totals.csv": lambda rows: table([*rows, ("Total", 3)]),
    "quoted.tsv": lambda rows: table(rows, "\t"),
    "records.jsonl": lambda rows: "".join(json.dumps({"label": b, "sentence": a}) + "\n" for a, b in rows),
    "list.json": lambda rows: json.dumps({"data": [{"text": a, "label": b} for a, b in rows]}, indent=1),
}
SAVINGS = {
    "plain": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "windows": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
    "unended": lambda text: text.rstrip("\n").encode(),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_clean_examples(name):
    for rows in (ROWS, NUMBERED):
        for save in SAVINGS.values():
            assert labelled(name, save(FORMS[name](rows)), labelled=True) == rows
    assert labelled(name, FORMS[name](NUMBERED), labels=("0", "1")) == NUMBERED
    if name != "last.txt":
        assert labelled(name, FORMS[name](ROWS), labels=("tame", "wild")) == ROWS


def test_a_last_word_that_is_also_a_label_is_not_cut_off_unasked():
    with pytest.raises(QnlpcError, match="label_column='last' or labelled=False"):
        read("s.txt", "the film is good\nthe book is bad\n", labels=("bad", "good"))
    assert labelled("s.txt", "it is 42\nwe saw 7\n", labels=("0", "1")) == [("it is 42", None), ("we saw 7", None)]


@pytest.mark.parametrize(
    "name", ["first.txt", "tab-last.txt", "table.txt", "records.jsonl", "list.json", "columns.json"]
)
def test_standard_input_is_recognised(name, monkeypatch):
    content = FORMS[name](NUMBERED) if name != "list.json" else json.dumps([{"text": a, "y": b} for a, b in NUMBERED])
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content.encode())))
    assert labelled("-") == NUMBERED


@pytest.mark.parametrize(
    "lines",
    [
        ["Yes, owls hunt", "No, mice hide", "Yes, bats fly"],
        ["owls,bats and foxes hunt", "mice,voles and shrews hide"],
        ["Owls hunt; mice hide", "Bats fly; moths fall"],
        ["owls\thunt mice", "bats\teat moths"],
        ["Review, revise, repeat", "Read, write, rest"],
        ["1,000 owls hunt", "2,500 mice hide"],
        ["We counted 1,000", "They counted 2,500"],
        ['"Hunt," said the owl', '"Hide," said the mouse'],
        ["3 owls hunt", "mice hide"],
        ["owls hunt\x85 mice hide", "call it snake_CASE"],
    ],
)
def test_plain_text_is_never_taken_for_a_table(lines):
    assert labelled("s.txt", "\n".join(lines)) == [(line, None) for line in lines]


@given(st.lists(st.text('ab ,;"\t\n', min_size=1, max_size=12), min_size=1, max_size=5), st.sampled_from(",;"))
def test_what_the_csv_module_writes_is_read_back(texts, delimiter):
    rows = [(f"x{text}", i % 2) for i, text in enumerate(texts)]
    found = labelled("t.csv", table([("text", "label"), *rows], delimiter))
    assert found == [(" ".join(text.split()), str(label)) for text, label in rows]


def test_stray_quotes_swallow_no_row():
    rows = [('" owls hunt', "1"), ("mice hide", "0"), ('bats fly "', "1"), ('"Run" he said', "0")]
    assert labelled("t.tsv", each("{text}\t{label}", rows)) == rows


def test_pairs():
    rows = [(text, TEXTS[i - 1], f"{i}.5") for i, text in enumerate(TEXTS)]
    forms = {
        "bare.txt": table(rows, "\t"),
        "turned.csv": table([("score", "sent2", "who", "sent1"), *((s, b, "p1", a) for a, b, s in rows)]),
        "commas.csv": table([(a, b, s.replace(".", ",")) for a, b, s in rows], ";"),
        "qa.jsonl": "".join(json.dumps({"answer": b, "question": a, "label": float(s)}) + "\n" for a, b, s in rows),
    }
    for name, content in forms.items():
        assert [(each.text, each.second, each.label) for each in read(name, content, pairs=True)] == rows


def test_sentences_are_not_cut_into_pairs_at_their_commas():
    with pytest.raises(QnlpcError, match="found plain sentences"):
        read("s.txt", "\n".join(TEXTS), pairs=True)


def test_compiling_pairs_writes_both_texts(qnlpc):
    Path("p.txt").write_text("owls hunt;mice hide\n")
    rows = qnlpc("compile", "p.txt", "--pairs", "--emit", "pregroup").rows
    assert [(row["line"], row["words"]) for row in rows] == [(1, ["owls", "hunt"]), (1, ["mice", "hide"])]


def test_without_a_model_of_pairs_both_texts_are_read():
    Path("p.txt").write_text("owls hunt;mice hide\n")
    assert [each.text for each in Compiler().read("p.txt", layout=Layout(pairs=True))] == ["owls hunt", "mice hide"]


def test_workbooks():
    rows = [("text", "label"), *((text, float(label)) for text, label in NUMBERED)]
    assert labelled("b.xlsx", workbook(about=[("Collected in May",)], data=[("A title",), (), *rows])) == NUMBERED
    with pytest.raises(QnlpcError, match=r"`sheet`.*'train', 'dev'"):
        read("b.xlsx", workbook(train=rows, dev=rows[:3]))
    assert labelled("b.xlsx", sheet="dev") == NUMBERED[:2]
    with pytest.raises(QnlpcError, match=r"not a whole \.xlsx"):
        read("b.xlsx", workbook(data=rows)[:-50])


@pytest.mark.parametrize(
    "content",
    [
        "geese|goose|NNS|O eat|eat|VBP|O and/or|or|CC|O .|.|.|O",
        "geese|NNS|N eat|VBP|(S\\NP)/NP and/or|CC|conj .|.|.",
        "geese/NNS eat/VBP and/or/CC ./.",
    ],
)
@pytest.mark.parametrize("tagged", [None, True])
def test_tags_after_bars_and_slashes_are_dropped(content, tagged):
    assert labelled("t.txt", content, tagged=tagged) == [("geese eat and/or .", None)]


def test_tags_that_were_promised_must_be_there():
    with pytest.raises(QnlpcError, match="no word is written as word_TAG"):
        read("t.txt", "geese#N eat#V", tagged=True)


def test_tags_are_dropped():
    content = "1 owls_N hunt_TV field_mice_N ._.\n0 mice_N hide_V\n"
    assert labelled("t.txt", content) == [("owls hunt field_mice .", "1"), ("mice hide", "0")]
    assert read("t.txt", tagged=False)[1].text == "mice_N hide_V"


def test_one_file_or_folder_per_class():
    for name in ("files/r.wild", "files/tame.txt", "files/README.md", "folders/wild/1.txt", "folders/tame/1.txt"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text("2 owls\n3 mice\n")
    assert labelled("files") == [(text, label) for label in ("wild", "tame") for text in ("2 owls", "3 mice")]
    assert labelled("folders") == [("2 owls 3 mice", "tame"), ("2 owls 3 mice", "wild")]
    assert labelled("files/tame.txt", file_labels=True)[0] == ("2 owls", "tame")
    assert labelled("reviews.neg", "dull film\n", labelled=True) == [("dull film", "neg")]
    Path("folders/loose.txt").write_text("bats fly\n")
    with pytest.raises(QnlpcError, match="either a file"):
        read("folders")
    Path("files/train.txt").write_text("1 owls\n")
    with pytest.raises(QnlpcError, match="a split, not a class"):
        read("files")


@pytest.mark.parametrize(
    ("name", "content", "option", "answer", "first"),
    [
        ("t.csv", table([(a, a[::-1], b) for a, b in ROWS]), "`text_column`", {"text_column": "1"}, ROWS[0]),
        ("t.csv", "s1,s2,y\nowls hunt,bats fly,1\n", "`pairs`", {"pairs": True}, ("owls hunt", "1")),
        ("t.gz", "1 owls hunt\n", "unpack it", {"input_format": "text"}, ("owls hunt", "1")),
        ("t.csv", "text,a,b\nowls hunt,0,1\n", "`label_column`", {"label_column": "B"}, ("owls hunt", "1")),
        ("t.csv", "text\nowls hunt\n", "`file_labels`", {"file_labels": True}, ("owls hunt", "t")),
        ("t.txt", "\n".join(TEXTS), "`file_labels`", {"label_column": "first"}, ("hunt mice.", "Owls")),
        ("t.txt", "a x p\nb x q\nc x p\nd x q\n" * 2, "label_column=", {"label_column": "last"}, ("a x", "p")),
    ],
)
def test_what_is_ambiguous_stops_and_names_the_option(name, content, option, answer, first):
    with pytest.raises(QnlpcError, match=option):
        read(name, content, labelled=True)
    assert labelled(name, labelled=True, **answer)[0] == first


def test_the_reader_says_what_it_took_and_what_looks_wrong():
    reporter = Lenient()
    rows = [("text", "label"), *ROWS, ("Two\nlines", "wlid"), ("No label", ""), ("Owls doze", "Wild")]
    examples = read("t.csv", table(rows), reporter, labelled=True)
    assert [example.place.line for example in examples] == [2, 3, 4, 5, 6, 7, 8, 11]
    assert [note.split("\n")[0] for note in reporter.notes] == [
        "t.csv: reading the text from column 'text', and the label from column 'label'",
        "t.csv:10:1: column 'label' is empty in this row",
    ]


@pytest.mark.parametrize("name", ["text", "Utterance", "review", "headline"])
def test_names_are_not_taken_for_the_text_when_its_column_is_empty(name):
    rows = [("who", name, "label"), *[(text.split()[0], "", label) for text, label in ROWS]]
    with pytest.raises(QnlpcError, match=f"column '{name}' is empty"):
        read("t.csv", table(rows), labelled=True)


def test_an_empty_column_of_comments_is_passed_over():
    rows = [("story", "comments", "label"), *[(text, "", label) for text, label in ROWS]]
    assert labelled("t.csv", table(rows), labelled=True) == ROWS


def test_a_line_that_lost_its_label_fails_alone():
    reporter = TolerantReporter()
    assert labelled("t.txt", each("{label} {text}", NUMBERED) + "owls doze\n", reporter, labelled=True) == NUMBERED
    [failure] = reporter.failures
    assert str(failure).startswith("t.txt:7:1: expected a label")


def test_a_comma_that_may_be_thousands_is_not_guessed():
    with pytest.raises(QnlpcError, match="fraction or thousands"):
        read("t.tsv", "owls hunt\t1,250\nmice hide\t2,500\n")


def test_a_file_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("qnlpc.textfiles.MAX_FILE_BYTES", 10)
    with pytest.raises(QnlpcError, match="split it"):
        read("t.txt", "owls hunt mice")


def test_a_table_is_not_split_into_sentences_and_says_so():
    reporter = Reporter()
    assert len(read("t.csv", "text\nOwls hunt. Mice hide.\n", reporter, split_sentences=True)) == 1
    assert "`split_sentences` is for plain text" in reporter.notes[0]


def test_a_sentence_in_place_of_a_file_gets_a_hint():
    with pytest.raises(QnlpcError, match="pipe it"):
        read("Owls hunt mice. " * 30)
    with pytest.raises(QnlpcError, match="cannot be read"):
        read("my corpus.txt")
    assert labelled("my corpus", "owls hunt") == [("owls hunt", None)]


@pytest.mark.parametrize("line", ["Owls hunt mice.\twild", "wild\tOwls hunt mice.", "Owls hunt mice.,wild"])
def test_one_labelled_line_is_cut_at_its_delimiter(line):
    assert labelled("a.txt", line, labelled=True) == [("Owls hunt mice.", "wild")]


@pytest.mark.parametrize(("top", "kept"), [("Hares run fast.,", True), ("hares run", True), ("Field notes,", False)])
def test_a_first_row_without_its_label_is_no_title(top, kept):
    assert labelled("a.csv", f"{top}\n{table(ROWS)}") == [(top.rstrip(","), None)] * kept + ROWS


def test_what_json_escapes_is_cleaned_like_any_other_text(tmp_path):
    path = tmp_path / "escaped.jsonl"
    path.write_text(json.dumps({"text": "\ufeff\x1b[32mZoe\u0308 hunts mice.\x1b[0m", "label": "\x1b[1myes\x1b[0m"}))
    assert [(each.text, each.label) for each in read_corpus(path)] == [("Zoë hunts mice.", "yes")]


def test_a_list_of_strings_in_an_object_is_one_example_each():
    assert labelled("s.json", json.dumps({"name": "birds", "sentences": TEXTS})) == [(text, None) for text in TEXTS]
    assert labelled("s.json", json.dumps({"tokens": ["owls", "hunt"], "text": "Owls hunt"})) == [("Owls hunt", None)]
    with pytest.raises(QnlpcError, match="'text' with 6, 'label' with 2"):
        read("s.json", json.dumps({"text": TEXTS, "label": [0, 1]}))


@pytest.mark.parametrize("name", ["first.txt", "bare.csv", "records.jsonl"])
def test_html_is_no_part_of_a_text(name):
    html = 'Great <i>film</i>.<br /><br>Tom &amp; I <a href="x">don&#39;t</a> think 1 <b or b> 2, R&D &copy it'
    content = FORMS[name]([(html, "1"), ("Dull.", "0")])
    assert read(name, content)[0].text == "Great film. Tom & I don't think 1 <b or b> 2, R&D &copy it"
    assert read(name, html=False)[0].text == html


def test_files_whose_names_end_alike_are_different_classes():
    names = ["sci.space", "talk.politics.misc", "talk.religion.misc"]
    for folder, classes in {
        "news": names,
        "short": ["rec.misc", "sci.misc"],
        "shops": ["a.neg", "a.pos", "b.pos"],
    }.items():
        Path(folder).mkdir()
        for name in classes:
            Path(folder, f"{name}.txt").write_text("owls hunt\n")
    assert [example.label for example in read("news")] == names
    assert [example.label for example in read("short")] == ["rec.misc", "sci.misc"]
    assert [example.label for example in read("shops")] == ["neg", "pos", "pos"]
    assert read("news/talk.religion.misc.txt", file_labels=True)[0].label == names[2]
    assert read("news/sci.space.txt", labels=tuple(names))[0].label == names[0]


def test_dates_and_addresses_are_not_labels():
    content = "url,day,content\n" + "".join(
        f"https://example.org/x,2031-03-0{i % 2 + 1},渡輪停駛{i}\n" for i in range(4)
    )
    with pytest.raises(QnlpcError, match="no column seems to hold labels"):
        read("t.csv", content, labelled=True)
    assert read("t.csv", label_column="day")[0].label == "2031-03-01"


def test_a_text_may_be_several_columns():
    content = "rater noun1 verb1 noun2 verb2 score\n" + "01 owls hunt hawks prey 6\n02 owls hunt hawks prey 7\n" * 2
    for layout in ({"labelled": True}, {"pairs": True}):
        with pytest.raises(QnlpcError, match="join several with commas"):
            read("t.txt", content, **layout)
    pair = read("t.txt", text_column="noun1, verb1", second_column="4,5")[0]
    assert (pair.text, pair.second, pair.label) == ("owls hunt", "hawks prey", "6")


@pytest.mark.parametrize(
    ("content", "option"),
    [
        (each("{label} {text}", ROWS), "label_column='first'"),
        (each("{text}\t{label}", ROWS), "label_column='last'"),
        ("CALM a1 b2\nBUSY a2 b1\nCALM a1 b1\nBUSY a2 b2\n", "label_column='first'"),
        (textwrap.fill("The owl left the barn at dusk and flew over the river. " * 6, 70), "`split_sentences`"),
        ("\n".join(TEXTS), None),
        ("the owl hunts\na fox hides\n" * 4, None),
        ("Owls hunt mice.\nBats eat moths.\n" * 4, None),
    ],
)
def test_what_seems_to_need_an_option_gets_a_hint(content, option):
    reporter = Reporter()
    read("t.txt", content, reporter)
    assert [option in note for note in reporter.notes] == [True] * bool(option)


def test_a_score_typed_in_full_width_is_a_number():
    content = "text,score\n" + "owls hunt,0.5\n" * 3 + "mice hide,１．５\n"
    assert labelled("t.csv", content)[-1] == ("mice hide", "1.5")
