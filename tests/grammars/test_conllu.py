"""The conversion to CCG is tested here, on given trees, so that it does not depend on the network."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qnlpc.grammars.conllu import MAX_WORDS, read_conllu
from qnlpc.grammars.lowering import to_pregroup
from qnlpc.ir.errors import InputError

VP = r"(S\NP)"


def conllu(rows, misc="Supertag=none"):
    """A sentence that has supertags of its own gets none from the network."""
    return "".join(
        f"{number}\t{form}\t_\t_\t{tag}\t_\t{head}\t{label}\t_\t{misc if number == 1 else '_'}\n"
        for number, (form, tag, head, label) in enumerate(rows, 1)
    )


def read(text):
    [(_, derivation)] = read_conllu(text, "trees.conllu")
    derivation.verify()
    return derivation


def converted(tree):
    return read(conllu(word.split("/") for word in tree.split()))


def categories(derivation):
    leaves = sorted((step.left, str(step.category)) for step in derivation.steps if step.rule == "word")
    return " ".join(category for _, category in leaves)


@pytest.mark.parametrize(
    ("tree", "expected"),
    [
        (
            "the/DT/3/det old/JJ/3/amod owl/NN/4/nsubj hunts/VBZ/0/root mice/NNS/4/obj",
            r"NP/N N/N N (S[dcl]\NP)/NP N",
        ),
        (
            "it/PRP/5/nsubj is/VBZ/5/cop n't/RB/5/advmod very/RB/5/advmod good/JJ/0/root",
            rf"NP (S[dcl]\NP)/(S[adj]\NP) {VP}\{VP} (S[adj]\NP)/(S[adj]\NP) S[adj]\NP",
        ),
        (
            "she/PRP/3/nsubj has/VBZ/3/aux slept/VBN/0/root in/IN/5/case Rome/NNP/3/obl",
            rf"NP (S[dcl]\NP)/(S[pt]\NP) S[pt]\NP ({VP}\{VP})/NP N",
        ),
        (
            "owls/NNS/0/root that/WDT/3/nsubj hunt/VBP/1/acl:relcl",
            r"N (NP\NP)/(S[dcl]\NP) S[dcl]\NP",
        ),
        (
            "mice/NNS/0/root that/WDT/4/obj owls/NNS/4/nsubj hunt/VBP/1/acl:relcl",
            r"N (NP\NP)/(S[dcl]/NP) N (S[dcl]\NP)/NP",
        ),
        (
            "who/WP/6/obl did/VBD/4/aux you/PRP/4/nsubj want/VB/0/root to/TO/6/mark talk/VB/4/xcomp to/IN/1/case",
            r"S[wq]/(S[q]/NP) (S[q]/(S[b]\NP))/NP NP (S[b]\NP)/(S[to]\NP) (S[to]\NP)/(S[b]\NP) (S[b]\NP)/PP PP/NP",
        ),
        (
            "how/WRB/2/advmod tall/JJ/0/root is/VBZ/2/cop he/PRP/2/nsubj",
            r"(S[wq]/(S[q]/(S[adj]\NP)))/(S[adj]\NP) S[adj]\NP (S[q]/(S[adj]\NP))/NP NP",
        ),
        (
            "Ann/NNP/3/nmod:poss 's/POS/1/case owls/NNS/0/root ,/,/5/punct bats/NNS/3/conj and/CC/7/cc cats/NNS/3/conj",
            r"N (NP/N)\NP N conj N conj N",
        ),
        (
            "if/IN/3/mark it/PRP/3/nsubj rains/VBZ/5/advcl we/PRP/5/nsubj say/VBP/0/root "
            "that/IN/8/mark it/PRP/8/nsubj pours/VBZ/5/ccomp",
            r"(S/S)/S[dcl] NP S[dcl]\NP NP (S[dcl]\NP)/S[em] S[em]/S[dcl] NP S[dcl]\NP",
        ),
        (
            "there/EX/2/expl is/VBZ/0/root a/DT/4/det lack/NN/2/nsubj of/IN/6/case mice/NNS/4/nmod",
            r"NP (S[dcl]\NP)/NP NP/N N (NP\NP)/NP N",
        ),
    ],
)
def test_categories_follow_ccgbank(tree, expected):
    derivation = converted(tree)
    assert categories(derivation) == expected
    assert not derivation.glued


def test_conjuncts_nest_to_the_right():
    derivation = converted("owls/NNS/0/root ,/,/3/punct bats/NNS/1/conj and/CC/5/cc cats/NNS/1/conj")
    assert {span for span in derivation.spans() if span[0] < span[1]} == {(3, 4), (2, 4), (1, 4), (0, 4)}


@pytest.mark.parametrize(
    "tree",
    [
        "owls/NNS/2/dep hunt/VBP/0/root",
        "owls/NNS/3/nsubj bats/NNS/3/nsubj hunt/VBP/0/root",
        "owls/NNS/2/nsubj hunt/VBP/0/root bats/NNS/4/nsubj fly/VBP/2/parataxis",
    ],
)
def test_what_no_rule_joins_is_marked_as_glued(tree):
    assert converted(tree).glued


def test_universal_tags_serve_and_ranges_are_skipped():
    text = (
        "# text = They don't\n"
        "1\tThey\t_\tPRON\t_\t_\t4\tnsubj\t_\t_\n"
        "2-3\tdon't\t_\t_\t_\t_\t_\t_\t_\t_\n"
        "2\tdo\t_\tAUX\t_\t_\t4\taux\t_\t_\n"
        "3\tn't\t_\tPART\t_\t_\t4\tadvmod\t_\t_\n"
        "4\tfly\t_\tVERB\t_\tVerbForm=Inf\t0\troot\t_\t_\n\n"
    )
    found = list(read_conllu(text * 2, "x"))
    assert [line for line, _ in found] == [2, 9]
    assert categories(found[0][1]) == rf"NP (S[dcl]\NP)/(S[b]\NP) {VP}\{VP} S[b]\NP"


LABELS = (
    "nsubj obj iobj csubj ccomp xcomp obl obl:unmarked expl advcl advmod discourse aux aux:pass cop mark nmod "
    "nmod:poss appos nummod acl acl:relcl amod det case conj cc fixed flat compound parataxis punct dep"
)
TAGS = "NN NNP PRP DT VBZ VB VBN JJ RB IN TO WP WDT WRB CC POS UH CD"


@st.composite
def random_trees(draw):
    random = draw(st.randoms(use_true_random=True))
    order = list(range(1, random.randint(2, 14)))
    random.shuffle(order)
    heads = {word: random.choice(order[max(0, place - 3) : place] or [0]) for place, word in enumerate(order)}
    forms = ["owl"] * 8 + ["how", "not", "too", ",", "-", "("]
    return [
        (random.choice(forms), random.choice(TAGS.split()), heads[word], random.choice(LABELS.split()))
        for word in sorted(order)
    ]


@settings(derandomize=True, deadline=None, max_examples=1000)
@given(random_trees())
def test_any_tree_has_a_valid_derivation(rows):
    derivation = read(conllu(rows))
    parse = to_pregroup(derivation)
    parse.verify()
    assert derivation.words == tuple(row[0] for row in rows)
    assert [word for word in parse.words if word.isalpha()] == [row[0] for row in rows if row[0].isalpha()]
    assert sum(map(len, parse.types)) - 2 * len(parse.cups) == len(derivation.root.type)


def test_a_word_before_how_keeps_its_place():
    tree = "just/RB/3/advmod how/WRB/3/advmod many/JJ/4/amod owls/NNS/5/nsubj hunt/VBP/0/root"
    assert to_pregroup(converted(tree)).words == ("just", "how", "many", "owls", "hunt")


def test_stacked_modifiers_keep_narrow_types():
    rows = [("very", "RB", number + 2, "advmod") for number in range(40)] + [("good", "JJ", 0, "root")]
    assert max(map(len, to_pregroup(read(conllu(rows))).types)) <= 12


@pytest.mark.parametrize(
    ("text", "place", "cause"),
    [
        ("1 owls _ _ NNS _ 0 root _ _", "1:1", "10 columns"),
        (conllu([("owls", "NNS", 7, "root")]), "1:18", "from 0 to 1"),
        (conllu([("owls", "NNS", "_", "root")]), "1:18", "from 0 to 1"),
        (conllu([("", "NNS", 0, "root")]), "1:3", "empty"),
        (conllu([("a", "DT", 2, "det"), ("b", "NN", 1, "obj")]), "1:14", "cycle"),
        (conllu([("a", "DT", 0, "root")]) * 2, "2:1", "expected word 2"),
        (conllu([("a", "DT", 0, "root")] * (MAX_WORDS + 1)), f"{MAX_WORDS + 1}:1", "at most"),
    ],
    ids=range(7),
)
def test_errors_have_a_place(text, place, cause):
    with pytest.raises(InputError, match=f"trees.conllu:{place}: .*{cause}"):
        read(text)


def test_reading_can_go_on_after_an_error():
    errors = []
    text = "oops\n\n" + conllu([("owls", "NNS", 0, "root")])
    assert [line for line, _ in read_conllu(text, "x", errors.append)] == [3]
    assert [error.location.line for error in errors] == [1]


@pytest.mark.parametrize(
    ("tree", "expected"),
    [
        (
            "what/WDT/2/det kind/NN/0/root of/IN/4/case tea/NN/2/nmod is/VBZ/2/cop it/PRP/2/nsubj",
            r"(S[wq]/(S[q]/NP))/NP N (NP\NP)/NP N (S[q]/NP)/NP NP",
        ),
        (
            "what/WDT/3/det:predet a/DT/3/det day/NN/0/root it/PRP/3/nsubj was/VBD/3/cop",
            r"(S[wq]/(S[dcl]/NP))/NP NP/N N NP (S[dcl]\NP)/NP",
        ),
        ("what/WDT/3/det:predet a/DT/3/det day/NN/0/root", "S[dcl]/NP NP/N N"),
        (
            "it/PRP/2/nsubj rains/VBZ/5/ccomp ,/,/5/punct she/PRP/5/nsubj said/VBD/0/root sadly/RB/5/advmod",
            r"NP S[dcl]\NP , NP (S[dcl]\S[dcl])\NP S\S",
        ),
        (
            "whether/IN/5/mark or/CC/1/fixed not/RB/1/fixed it/PRP/5/nsubj rains/VBZ/0/root",
            r"S[em]/S[dcl] conj S/S NP S[dcl]\NP",
        ),
        (
            "dreams/VBZ/0/root of/IN/3/mark flying/VBG/1/advcl",
            r"(S[dcl]\NP)/PP PP/(S[ng]\NP) S[ng]\NP",
        ),
    ],
)
def test_questions_exclamations_and_reports(tree, expected):
    derivation = converted(tree)
    assert (categories(derivation), derivation.glued) == (expected, False)


def test_a_report_after_its_quotation_modifies_it():
    tree = "it/PRP/2/nsubj rains/VBZ/0/root ,/,/2/punct she/PRP/5/nsubj said/VBD/2/parataxis"
    assert " ".join(map(str, to_pregroup(converted(tree)).types[-1])) == "n.r s.r s"


def test_the_network_gives_a_tree_its_supertags():
    rows = [word.split("/") for word in ["We/PRP/2/nsubj", "waited/VBD/0/root", "for/IN/4/case", "you/PRP/2/obl"]]
    assert categories(read(conllu(rows, misc="_"))) == r"NP (S[dcl]\NP)/PP PP/NP NP"
    assert categories(read(conllu(rows))) == rf"NP S[dcl]\NP ({VP}\{VP})/NP NP"


def test_that_after_a_noun_opens_its_relative_clause():
    tree = "mice/NNS/0/root that/DT/3/det owl/NN/4/nsubj hunts/VBZ/1/acl:relcl"
    assert categories(converted(tree)) == r"N (NP\NP)/(S[dcl]/NP) N (S[dcl]\NP)/NP"


@pytest.mark.parametrize(
    ("tree", "first_supertag", "expected"),
    [
        ("where/WRB/4/advmod", "s:wq/(s:q/pp)", r"S[wq]/(S[q]/PP) (S[q]/(S[b]\NP))/NP NP (S[b]\NP)/PP"),
        ("why/WRB/4/advmod", "s:wq/s:q", r"S[wq]/S[q] (S[q]/(S[b]\NP))/NP NP S[b]\NP"),
        (
            "with/IN/2/case whom/WP/5/obl",
            "(s:wq/(s:q/pp))/(s:wq/(s:q/np))",
            r"(S[wq]/(S[q]/PP))/(S[wq]/(S[q]/NP)) S[wq]/(S[q]/NP) (S[q]/(S[b]\NP))/NP NP (S[b]\NP)/PP",
        ),
    ],
)
def test_a_question_may_ask_for_its_verbs_prepositional_phrase(tree, first_supertag, expected):
    verb = len(tree.split()) + 3
    rows = [word.split("/") for word in f"{tree} do/VBP/{verb}/aux you/PRP/{verb}/nsubj live/VB/0/root".split()]
    assert categories(read(conllu(rows, f"Supertag={first_supertag}"))) == expected


@pytest.mark.parametrize("label", ["obj", "nsubj"])
def test_lets_makes_a_whole_sentence(label):
    derivation = converted(f"Let/VB/0/root 's/PRP/1/{label} go/VB/1/xcomp")
    assert categories(derivation) == r"(S[dcl]/(S[b]\NP))/NP NP S[b]\NP"


@pytest.mark.parametrize("label", ["advmod", "aux", "cc", "det:predet"])
def test_a_negation_has_one_type_whatever_its_label(label):
    derivation = converted(f"it/PRP/4/nsubj is/VBZ/4/cop not/RB/4/{label} good/JJ/0/root")
    assert categories(derivation) == rf"NP (S[dcl]\NP)/(S[adj]\NP) {VP}\{VP} S[adj]\NP"


def test_a_phrase_that_would_modify_an_adverb_is_its_argument():
    tree = "owls/NNS/2/nsubj fly/VBP/0/root at/IN/4/case least/JJS/5/obl twice/RB/2/advmod"
    assert categories(converted(tree)) == rf"N S[dcl]\NP PP/NP NP ({VP}\{VP})\PP"
