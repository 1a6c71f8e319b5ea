"""Reading corpora, parsing, and the readers."""

import csv
import json
import random
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import openpyxl

from qnlpc import Compiler, Layout, Sentence, read_corpus
from qnlpc.grammars.auto import read_auto
from qnlpc.grammars.conllu import read_conllu
from qnlpc.grammars.discocirc import annotate
from qnlpc.grammars.english import EnglishParser
from qnlpc.grammars.lowering import to_pregroup
from qnlpc.grammars.tokeniser import split_words, tokenise
from qnlpc.ir.derivation import Derivation, Rule
from qnlpc.parallel import Workers, spread

LEXICON = Path(__file__).resolve().parents[2] / "examples/lexicons/wildlife.lex"
Cases = Iterator[tuple[str, Callable[[], object]]]


def write_corpora(lines: list[str]) -> None:
    rows = [("text", "label"), *((line, number % 2) for number, line in enumerate(lines))]
    Path("corpus.txt").write_text("".join(f"{label} {text}\n" for text, label in rows[1:]), "utf-8")
    Path("prose.txt").write_text(" ".join(f"{line.capitalize().rstrip('. ')}." for line in lines), "utf-8")
    Path("corpus.jsonl").write_text("".join(json.dumps(dict(zip(rows[0], row))) + "\n" for row in rows[1:]))
    with open("corpus.csv", "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save("corpus.xlsx")


def wildlife(count: int) -> list[str]:
    """Sentences of about 14 words, which the example lexicon parses."""
    rng = random.Random(count)

    def noun_phrase(depth: int) -> str:
        choices = (["the", "a", "", ""], ["small", "grey", "", ""], ["owl", "mice", "fox", "herons", "river"])
        phrase = " ".join(filter(None, map(rng.choice, choices)))
        if depth and rng.random() < 0.7:
            return f"{phrase} {rng.choice(['near', 'that fear', 'and'])} {noun_phrase(depth - 1)}"
        return phrase

    return [f"{noun_phrase(2)} {rng.choice(['hunt', 'see', 'may catch'])} {noun_phrase(2)}" for _ in range(count)]


def as_auto(derivation: Derivation) -> str:
    nodes: list[str] = []
    for rule, category, left, right in derivation.steps:
        if rule is Rule.WORD:
            nodes.append(f"(<L {category} X X {derivation.words[left]} {category}>)")
        else:
            children = [nodes[child] for child in (left, right) if child >= 0]
            nodes.append(f"(<T {category} 0 {len(children)}> {' '.join(children)} )")
    return nodes[-1]


def as_conllu(words: tuple[str, ...]) -> str:
    """A made-up tree, in which each word modifies the one before it."""
    return "\n".join(f"{head + 1}\t{word}\t_\tNOUN\tNN\t_\t{head}\tnmod\t_\t_" for head, word in enumerate(words))


def reading(lines: list[str]) -> Cases:
    write_corpora(lines)
    for ending in ("txt", "csv", "jsonl", "xlsx"):
        yield f"`read_corpus`, .{ending}", lambda ending=ending: list(read_corpus(f"corpus.{ending}"))
    yield "`read_corpus`, running prose", lambda: list(read_corpus("prose.txt", Layout(split_sentences=True)))


def parsing(lines: list[str]) -> Cases:
    yield "`tokenise`", lambda: list(map(tokenise, lines))
    words = list(map(split_words, lines))
    yield "`EnglishParser.parse`", lambda: EnglishParser().parse(words)
    derivations = EnglishParser().parse(words)
    yield "`to_pregroup`", lambda: list(map(to_pregroup, derivations))
    auto = "\n".join(map(as_auto, derivations))
    yield "`read_auto`", lambda: list(read_auto(auto, "corpus.auto"))
    conllu = "\n\n".join(map(as_conllu, words))
    yield "`read_conllu`", lambda: list(read_conllu(conllu, "corpus.conllu"))
    generated = wildlife(len(lines))
    yield "`Compiler.parse` with a lexicon", lambda: Compiler(lexicon=str(LEXICON)).parse(generated)


def readers(lines: list[str]) -> Cases:
    for reader in ("spiders", "cups", "tree-balanced", "tree-type", "discocirc"):
        yield f"`Compiler.parse`, reader `{reader}`", lambda reader=reader: Compiler(reader=reader).parse(lines)
    yield "`annotate`", lambda: [annotate(line.split(), {"Ann": [0], "Bo": [0, 1]}) for line in lines]


def widths(compiler: Compiler, sentences: Iterable[Sentence]) -> Iterator[int]:
    return (len(sentence.ir.wires) for sentence in sentences)


def cases(lines: list[str]) -> Cases:
    yield from reading(lines)
    yield from parsing(lines)
    yield from readers(lines)
    yield "`spread`, parsing in one process", lambda: list(spread(Compiler(), ["corpus.txt"], widths, Workers(1)))
