import pytest

from qnlpc.grammars.language import looks_english


@pytest.mark.parametrize(
    "texts",
    [
        ["owls hunt mice"],
        ["Bakers bake bread."],
        ["skillful man prepares sauce .", "woman debugs useful program ."],
        ["what is the capital of Uruguay ?", "who wrote Buddenbrooks ?"],
        ["it 's a joyless , derivative slog", "i didn't like it", "Zoë paid $3.50 at https://example.org/x9"],
        [],
    ],
)
def test_english(texts):
    assert looks_english(texts)


@pytest.mark.parametrize(
    "texts",
    [
        ["le chat dort sur la table", "les chiens aboient dans la rue"],
        ["der Hund schläft im Garten", "die Katze jagt eine Maus"],
        ["el perro come la carne", "los gatos duermen mucho"],
        ["ke' tomal rix", "nu sabel ke"],
        ["кошка спит"],
        ["Кошка"],
        ["今天風浪太大，渡輪全部停駛。"],
        ["hex M17 L3", "tri M402 L140"],
        ["17 4 99", "3 8 12"],
    ],
)
def test_other_languages_and_codes(texts):
    assert not looks_english(texts)


def test_the_sample_is_drawn_from_the_whole_corpus():
    assert not looks_english(["owls hunt mice"] * 300 + ["die Eulen jagen nachts ihre Beute"] * 3000)
