import pytest
from oracles import qasm_weights

from qnlpc import Compiler
from qnlpc.grammars.discocirc import DisCoCirc, annotate, split_text
from qnlpc.grammars.readers import DisCoCat
from qnlpc.ir.errors import InputError, UsageError

LEXICON = r"""
Alice, Bob, Claire, Zed, Old Tom, he, she, it, they, him, her, them, herself : NP
dog, dogs, cake, boss : N
the, her : NP/N
old : N/N
sleeps, sleep : S\NP
sees, see, likes : (S\NP)/NP
knows : (S\NP)/S
quickly : (S\NP)/(S\NP)
with : ((S\NP)\(S\NP))/NP
who : (NP\NP)/(S\NP)
and : conj
"""


@pytest.fixture
def compiler(tmp_path):
    (tmp_path / "a.lex").write_text(LEXICON)
    return lambda settings="", **options: Compiler(
        reader=f"discocirc({settings})", lexicon=str(tmp_path / "a.lex"), **options
    )


def gates(compiler, text):
    read = compiler.frontend.reader.read(compiler.parse(text)[0].parse)
    return [" ".join([name, *(entity.word for entity in entities)]) for name, entities in read.gates]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Alice sees the old dog.", ["old dog", "sees Alice dog"]),
        ("Alice quickly sees Bob.", ["quickly:open Alice Bob", "sees Alice Bob", "quickly:close Alice Bob"]),
        ("Alice knows Bob sleeps.", ["knows:open Alice Bob", "sleeps Bob", "knows:close Alice Bob"]),
        ("Alice sleeps with Bob.", ["with:open Alice Bob", "sleeps Alice", "with:close Alice Bob"]),
        (
            "Bob who sees Alice sleeps.",
            ["who:open Bob Alice", "sees Bob Alice", "who:close Bob Alice", "sleeps Bob"],
        ),
        (
            "Bob sleeps and sees Alice.",
            ["and:open Bob Alice", "sleeps Bob", "and:mid1 Bob Alice", "sees Bob Alice", "and:close Bob Alice"],
        ),
        ("Alice sees her dog.", ["her Alice dog", "sees Alice dog"]),
    ],
)
def test_words_become_gates_and_frames(compiler, text, expected):
    assert gates(compiler(), text) == expected


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("Alice sees Bob. He likes her.", "likes Bob Alice"),
        ("Alice sees the cake. She likes it.", "likes Alice cake"),
        ("Alice sleeps. Claire sees her.", "sees Claire Alice"),
        ("Alice sleeps. Claire sees herself.", "sees Claire"),
        ("Alice and Bob see the dog. They sleep.", "sleep Alice Bob"),
        ("Alice sees Bob. They sleep.", "sleep Alice Bob"),
        ("Alice sleeps. Bob sleeps. They see the cake.", "see Alice Bob cake"),
        ("Alice sees the dogs. Bob likes them.", "likes Bob dogs"),
        ("Zed sleeps. She sleeps. He sleeps.", "sleeps he"),
        ("Alice sees Claire. She{Claire} sleeps.", "sleeps Claire"),
        ("Alice sees Claire. The boss{Alice} sleeps.", "sleeps Alice"),
        ("Alice sees Claire. Bob sleeps. They{Claire+Bob} sleep.", "sleep Claire Bob"),
    ],
)
def test_coreference(compiler, text, last):
    assert gates(compiler(), text)[-1] == last


def test_another_tools_coreference_can_be_written_in(compiler):
    text = annotate(["Alice", "sees", "Claire", ".", "She", "sleeps", "."], {"first": [0], "second": [2, 4]})
    assert gates(compiler("pronouns=false"), text) == ["sees Alice Claire", "sleeps Claire"]


def test_sentences_split_at_their_endings():
    found = split_text('Dr. Who said "go." Did he{Who}?! Yes')
    assert [len(tokens) for tokens, _ in found] == [7, 3, 1]
    assert found[1].marks == ((1, "Who"),)


def test_no_word_of_real_english_is_lost():
    text = "Run! The old man who sold us fish quickly said that nobody should ever swim here, but we did not listen."
    [sentence] = Compiler(reader="discocirc(pronouns=false, ignore='')").parse(text)
    sentence.ir.verify()
    drawn = {box.name.split(":")[0].lower() for box in sentence.ir.boxes}
    assert drawn >= {word.lower() for word in sentence.parse.words if word.isalpha()}
    assert max(len(box.dom) for box in sentence.ir.boxes) <= 3


STORY = "Alice sees Bob. Claire likes the cake. Bob quickly sees Zed. Zed sees Claire. Alice likes Bob?"


@pytest.mark.parametrize("about", ["", "about=Bob,"])
def test_pruning_changes_nothing_but_the_size(compiler, about):
    pruned, whole = (compiler(f"{about}prune={prune}", ancillas=1) for prune in ("true", "false"))
    assert "cake" not in [box.name for box in pruned.parse(STORY)[0].ir.boxes]
    assert "cake" in [box.name for box in whole.parse(STORY)[0].ir.boxes]
    assert next(pruned.run(STORY)).probabilities == pytest.approx(next(whole.run(STORY)).probabilities)


@pytest.mark.parametrize("about", ["", "Bob"])
@pytest.mark.parametrize(
    ("options", "traces_out"),
    [
        ({"ancillas": 1}, True),
        ({"discard": False}, True),
        ({"discard": False, "ancillas": 1}, False),
        ({"ansatz": "tensor"}, False),
    ],
)
def test_a_reader_fitted_to_its_ansatz_prunes_only_where_that_is_exact(compiler, about, options, traces_out):
    compiler = compiler(**options)
    parse = compiler.parse(STORY)[0].parse
    readers = [DisCoCirc(about, prune=prune).for_ansatz(traces_out=traces_out) for prune in (True, False, "always")]
    fitted, whole, cone = diagrams = [reader(parse) for reader in readers]
    assert fitted == (cone if traces_out else whole) and len(cone.boxes) < len(whole.boxes)
    fitted, whole, cone = ([*result.probabilities, result.log_norm] for result in compiler.run(diagrams, "numpy"))
    assert fitted == pytest.approx(whole)
    assert (cone == pytest.approx(whole)) == traces_out


def test_other_readers_are_the_same_under_any_ansatz():
    assert DisCoCat().for_ansatz(traces_out=False) == DisCoCat()


@pytest.mark.parametrize("text", [STORY, STORY.replace("?", ".")])
def test_the_qasm_means_the_same_and_keeps_every_shot(compiler, text):
    compiler = compiler(level=2)
    [sentence] = compiler.parse(text)
    assert qasm_weights(*compiler.qasm_with_manifest(sentence)) == pytest.approx(next(compiler.run(text)).probabilities)


def test_qubits_are_reused(compiler):
    assert compiler("entities=names", level=2).circuit("Alice sees the dog. " * 30).width <= 3


def test_errors(compiler):
    with pytest.raises(InputError, match="no entity 'Alise'; did you mean 'alice'"):
        compiler("about=Alise").parse(STORY)
    with pytest.raises(InputError, match=r":1:25: .*snores"):
        compiler().parse("Alice sleeps. She{Alice} snores.".replace("Alice}", "Alic}"))
    with pytest.raises(UsageError, match="nouns or names"):
        compiler("entities=people")
    with pytest.raises(UsageError, match="true, false or always"):
        compiler("prune=never")


def test_a_mark_follows_its_word_past_an_entry_of_several_tokens(compiler):
    assert gates(compiler(), "Alice sleeps. Old Tom sees the boss{Alice}.")[-1] == "sees Old Tom Alice"
    assert gates(compiler(), "Bob sleeps. Old Tom{Bob} sees Alice.")[-1] == "sees Bob Alice"
