"""What stands in a text without being its words: HTML, and a tagger's tags."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice

from qnlpc.corpus.examples import Example, Layout
from qnlpc.ir.errors import InputError, Location
from qnlpc.reporting import Reporter
from qnlpc.textfiles import cleaned

_SAMPLE = 200
_ATTRIBUTES = r"""(?:\s+[\w-]+=(?:"[^"<>]*"|'[^'<>]*'|[^\s"'<>]+))*\s*/?>"""
_BREAK = re.compile(rf"</?(?:br|hr|p|div|li|[ou]l|h[1-6]|blockquote|img){_ATTRIBUTES}", re.IGNORECASE)
_STYLE = re.compile(rf"</?(?:[abiu]|em|strong|span|font|code|su[bp]){_ATTRIBUTES}", re.IGNORECASE)
_ENTITY = re.compile(r"&(?:[A-Za-z]\w{1,15}|#\d{1,7}|#[xX][\dA-Fa-f]{1,6});")
_HTML = re.compile("|".join(each.pattern for each in (_BREAK, _STYLE, _ENTITY)), re.IGNORECASE)
_TAG = r"(?:[A-Z][A-Z0-9$+-]*|-[LR]RB-|[.,:;$#`'()]{1,2})"
# Each way of tagging, with what is surely a tag, and what is one under --tagged.
_TAGGINGS = {
    "word_TAG": (rf"(?<=\S)_{_TAG}(?!\S)", r"(?<=\S)_[^\s_]+(?!\S)"),
    "word/TAG": (rf"(?<=\S)/{_TAG}(?!\S)", r"(?<=\S)/[^\s/]+(?!\S)"),
    "word|TAG": (rf"(?<=\S)\|(?=(?:[^\s|]*\|){{0,4}}{_TAG}(?![^\s|]))\S+", r"(?<=\S)\|\S+"),
}


def is_from_the_web(text: str) -> bool:
    """Whether plain text has HTML more than once in 200 lines."""
    return ("<" in text or "&" in text) and 200 * len(_HTML.findall(text)) > text.count("\n")


def without_html(examples: Iterable[Example], source: str, reporter: Reporter) -> Iterator[Example]:
    told = False
    for example in examples:
        both = example.text + (example.second or "")
        if ("<" in both or "&" in both) and example.given is None and _HTML.search(both):
            if not told:
                reporter.note(f"{source}: dropping HTML tags and decoding entities (--no-html keeps them)")
            told, example = True, _edited(example, _text_of_html)
        yield example


def _text_of_html(html: str) -> str:
    from html import unescape

    text = _ENTITY.sub(lambda match: unescape(match[0]), _STYLE.sub("", _BREAK.sub(" ", html)))
    return " ".join(cleaned(text).split())


def without_tags(examples: Iterator[Example], layout: Layout, reporter: Reporter) -> Iterator[Example]:
    """Drop the tags, if nearly every word of the first examples has one."""
    sample = list(islice(examples, 1))
    tag = None
    tagged = layout.tagged if sample and sample[0].given is None else False
    if tagged or (tagged is None and any(re.search(sure, sample[0].text) for sure, _ in _TAGGINGS.values())):
        sample += islice(examples, _SAMPLE)
        tag = _tag_pattern(sample, bool(tagged), reporter)
    for example in chain(sample, examples):
        yield _edited(example, partial(tag.sub, "")) if tag else example


def _tag_pattern(sample: list[Example], asked: bool, reporter: Reporter) -> re.Pattern[str] | None:
    words = [word for example in sample for word in example.text.split() if any(map(str.isalnum, word))]
    patterns = {form: re.compile(loose if asked else sure) for form, (sure, loose) in _TAGGINGS.items()}
    counts = {form: sum(pattern.search(word) is not None for word in words) for form, pattern in patterns.items()}
    # A tag that is a CCG category holds slashes, so the bar wins a tie.
    form, source = max(reversed(counts), key=counts.__getitem__), sample[0].place.source
    if asked and not counts[form]:
        raise InputError(f"--tagged: no word is written as {' or '.join(_TAGGINGS)}", Location(source))
    if not asked:
        if counts[form] < max(2, 0.9 * len(words)):
            return None
        reporter.note(f"{source}: dropping the tag of each {form} (--no-tagged keeps it)")
    return patterns[form]


def _edited(example: Example, edit: Callable[[str], str]) -> Example:
    text = edit(example.text)
    place = example.place._replace(column=1, text=text)
    return example._replace(text=text, place=place, second=example.second and edit(example.second))
