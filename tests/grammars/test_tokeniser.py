import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qnlpc.grammars.tokeniser import split_sentences, split_words, tokenise

TEXTS = st.text() | st.text("ab1 .,'’-!?\n\"@:/é😀\u200d\u00a0猫ベก\u0e34‘")


def visible(text):
    return "".join(text.replace("\u200b", " ").replace("\ufeff", " ").split())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Owls hunt mice.", "Owls hunt mice ."),
        ("I can't, won't and shouldn’t’ve", "I ca n't , wo n't and should n’t ’ve"),
        ("it 's John's, is n't it", "it 's John 's , is n't it"),
        ("“Well-made”—really (sort of)...", "“ Well-made ” — really ( sort of ) ..."),
        ("'so' the boys' O'Brien", "' so ' the boys ' O'Brien"),
        ("$1,200.50 or 15% at 9:30, -4 in the '90s", "$ 1,200.50 or 15 % at 9:30 , -4 in the '90s"),
        ("(see https://a.org/x?y=1), bo@c.net.", "( see https://a.org/x?y=1 ) , bo@c.net ."),
        ("Dr. Zoë left the U.S. for AT&T", "Dr. Zoë left the U.S. for AT&T"),
        ("great👍🏽👨‍👩‍👧🇫🇷🇩🇪 :) wow?!", "great 👍🏽 👨‍👩‍👧 🇫🇷 🇩🇪 :) wow ?!"),
        ("\ufeffone\u00a0two  three\tfour\u200bfive", "one two three four five"),
        ("मैं हिंदी बोलता हूँ।", "मैं हिंदी बोलता हूँ ।"),
        ("good.Bad,ugly #film", "good . Bad , ugly #film"),
        ("ke' tomal 'rix, nu’ sabel", "ke' tomal 'rix , nu’ sabel"),
        ("we kept goin' to the 'schmaltzy' film", "we kept goin ' to the ' schmaltzy ' film"),
        ("今天風大，渡輪停駛。", "今 天 風 大 ， 渡 輪 停 駛 。"),
        ("猫がベッドで寝る", "猫 が ベッド で 寝 る"),
        ("猫 が 寝る", "猫 が 寝る"),
        ("แมวกินปลา", "แ ม ว กิ น ป ล า"),
        ("the dish is called 炒麵 in some parts of the city", "the dish is called 炒麵 in some parts of the city"),
    ],
)
def test_tokens(text, expected):
    assert [token.text for token in tokenise(text)] == expected.split(" ")


def test_pretokenised_text_is_split_at_spaces_only():
    assert tokenise(" don't  stop.", pretokenised=True) == [("don't", 1), ("stop.", 8)]


@settings(derandomize=True, deadline=None)
@given(TEXTS, st.booleans())
def test_tokens_cover_the_text_where_they_say(text, pretokenised):
    tokens = tokenise(text, pretokenised=pretokenised)
    assert "".join(token.text for token in tokens) == visible(text)
    assert all(token.text and text.startswith(token.text, token.column) for token in tokens)


def test_sentences():
    text = " Mr. Ng paid $3.50 for\na café. it was good!\n\nWas it?"
    assert split_sentences(text) == [
        (1, "Mr. Ng paid $3.50 for\na café."),
        (31, "it was good!"),
        (45, "Was it?"),
    ]


@settings(derandomize=True, deadline=None)
@given(TEXTS)
def test_sentences_cover_the_text_where_they_say(text):
    sentences = split_sentences(text)
    assert visible("".join(sentence for _, sentence in sentences)) == visible(text)
    assert all(text.startswith(sentence, offset) for offset, sentence in sentences)


@given(TEXTS, st.booleans())
def test_the_words_alone_are_the_tokens(text, pretokenised):
    tokens = tokenise(text, pretokenised=pretokenised)
    assert split_words(text, pretokenised=pretokenised) == tuple(token.text for token in tokens)
