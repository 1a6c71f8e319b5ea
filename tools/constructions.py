"""Generate the constructions that treebanks of web text lack, each with its tree.

Most are the sentences of textbooks: bare nouns, words that are both noun and verb, and clauses inside subjects.
"""

from collections.abc import Callable
from random import Random

from editing import after, before, inserted, mark, root_of, single
from treebanks import Sentence
from vocabulary import Vocabulary, with_s

_GIVING = (
    "give", "send", "show", "offer", "tell", "teach", "bring", "hand", "lend", "sell", "buy", "pay", "owe", "pass",
    "throw", "write", "read", "bake", "cook", "build", "make", "feed", "serve", "grant", "award", "mail", "promise",
    "find", "fetch", "leave", "pour", "sing", "knit", "toss", "deny", "assign", "loan", "email", "cost", "save",
    "order", "draw", "ask", "wish", "charge", "get", "paint", "ship",
)  # fmt: skip
_SAYING = (
    "say", "say", "say", "reply", "answer", "whisper", "shout", "add", "explain", "cry", "murmur", "insist",
    "admit", "remark", "mutter", "think", "warn", "sigh", "announce", "declare", "observe", "complain", "ask",
)  # fmt: skip
_THINKING = (
    "say", "think", "believe", "know", "claim", "hope", "report", "suspect", "notice", "admit", "argue", "show",
    "fear", "hear", "find", "doubt",
)  # fmt: skip
_ASKING = (
    "ask", "wonder", "know", "check", "decide", "see", "test", "doubt", "determine", "discuss", "learn", "consider",
    "forget", "verify", "confirm",
)  # fmt: skip
_WANTING = (
    "want", "try", "plan", "hope", "decide", "refuse", "agree", "need", "like", "fail", "vow", "seek", "promise",
    "learn", "aim", "move", "begin",
)  # fmt: skip
_PLANS = (
    "plan", "bid", "move", "deal", "effort", "proposal", "bill", "attempt", "decision", "call", "push", "drive",
    "offer", "vote", "scheme", "request",
)  # fmt: skip
_KINDS = ["kind", "kind", "sort", "type", "brand", "breed", "style", "make"]
_IRREGULAR_PASTS = {
    "lend": "lent", "sing": "sang", "feed": "fed", "get": "got", "cost": "cost", "read": "read", "knit": "knitted",
}  # fmt: skip
_SINGULAR_DETERMINERS = ("the",) * 8 + ("a",) * 4 + ("this", "every", "that", "each", "my", "our", "her", "his")
_PLURAL_DETERMINERS = ("the",) * 8 + ("some", "these", "those", "all", "no", "my", "their", "your")


def _is_plural(phrase: Sentence) -> bool:
    head = phrase[root_of(phrase)]
    return head.tag == "NNS" or head.form in ("I", "we", "you", "they") or bool(phrase[-1].label == "conj")


def _ended(sentence: Sentence, ending: str) -> Sentence:
    return after(sentence, "punct", mark(ending))


def _leading(head: Sentence, *parts: tuple[Sentence, str]) -> Sentence:
    """Put labelled phrases, in order, in front of a head."""
    for phrase, label in reversed(parts):
        head = before(phrase, label, head)
    return head


class Constructions:
    """A small grammar over a large vocabulary."""

    def __init__(self, vocabulary: Vocabulary, random: Random) -> None:
        self.words, self.random = vocabulary, random
        self.bareness = 0.0  # the chance, in this sentence, that a noun has no determiner
        self.is_inflected = True  # some corpora give every verb in its dictionary form: "device that detect planet"
        self._kinds: dict[Callable[[], Sentence], float] = {
            self._statement: 38, self._imperative: 9, self._two_clauses: 7, self._polar_question: 7,
            self._wh_question: 4, self._kind_question: 2, self._exclamation: 3, self._quotation: 4,
            self._headline: 5, self._embedding: 6, self._gerund_subject: 5, self._noun_phrase_alone: 10,
        }  # fmt: skip

    def draw(self) -> Sentence:
        self.bareness = self.random.choice([0.1, 0.4, 1.0])
        self.is_inflected = self.bareness < 1 or self._chance(0.85)
        [kind] = self.random.choices(list(self._kinds), list(self._kinds.values()))
        return kind()

    def _chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def _pick(self, **weights: float) -> str:
        [part] = self.random.choices(list(weights), list(weights.values()))
        return self.words.draw(part.replace("_", " "), self.random)

    def _one_of(self, tag: str, *forms: str) -> Sentence:
        return single(self.random.choice(forms), tag)

    # Noun phrases

    def _adjective(self) -> Sentence:
        word = single(self._pick(adjective=1), "JJ")
        if self._chance(0.06):
            return before(self._one_of("RB", "very", "too", "so", "really", "quite"), "advmod", word)
        return word

    def _attribute(self) -> Sentence:
        word = self._adjective()
        if self._chance(0.12) and (participle := self.words.forms[self._transitive()].get("VBN")):
            word = single(participle, "VBN")
        return after(word, "conj", before(single("and", "CC"), "cc", self._adjective())) if self._chance(0.1) else word

    def _noun(self, lemma: str, is_plural: bool) -> Sentence:
        if is_plural and not lemma.endswith(("s", "ing")):
            noun = single(self.words.forms[lemma].get("NNS", with_s(lemma)), "NNS")
        else:
            noun = single(lemma, "NN")
        if self._chance(0.04):
            noun = before(single(self._pick(noun=1), "NN"), "compound", noun)
        for _ in range(self._chance(0.22) + self._chance(0.03)):
            noun = before(self._attribute(), "amod", noun)
        return noun

    def _determined(self, lemma: str) -> Sentence:
        is_bare = self._chance(self.bareness)
        noun = self._noun(lemma, self._chance(0.62 if is_bare else 0.25))
        if is_bare:
            return noun
        form = self.random.choice(_PLURAL_DETERMINERS if _is_plural(noun) else _SINGULAR_DETERMINERS)
        if form in ("my", "our", "her", "his", "their", "your"):
            return before(single(form, "PRP$"), "nmod:poss", noun)
        return before(single("an" if form == "a" and noun[0].form[0] in "aeiou" else form, "DT"), "det", noun)

    def _lemma(self, verb: str, label: str) -> str:
        if (partners := self.words.partners.get((verb, label))) and self._chance(min(0.65, len(partners) / 5)):
            return self.random.choice(partners)
        return self._pick(noun=5, rare_noun=2, ambiguous=1, agent=4 if label != "obj" else 0.5)

    def _simple(self, verb: str, label: str) -> Sentence:
        """A name, a pronoun or a noun with its determiner."""
        if self._chance({"nsubj": 0.16, "iobj": 0.4}.get(label, 0.07)):
            return single(self._pick(name=1), "NNP")
        if self._chance(0.08):
            forms = "I we you they he she it" if label == "nsubj" else "me us them him it"
            return self._one_of("PRP", *forms.split())
        return self._determined(self._lemma(verb, label))

    def _argument(self, verb: str, label: str, relative: float = 0.08) -> Sentence:
        if self._chance(relative):
            return self._relativised(self._determined(self._lemma(verb, label)))
        phrase = self._simple(verb, label)
        if self._chance(0.04):
            return after(phrase, "conj", before(single("and", "CC"), "cc", self._simple(verb, label)))
        return phrase

    def _relativised(self, noun: Sentence) -> Sentence:
        form = self.random.choice(["that", "that", "that", "who", "which"])
        pronoun = single(form, "WP" if form == "who" else "WDT")
        if self._chance(0.55):
            predicate = self._predicate(lambda _: noun, intransitive=0.35)[1]
            return after(noun, "acl:relcl", before(pronoun, "nsubj", predicate))
        verb = self._transitive()
        subject = self._simple(verb, "nsubj")
        clause = before(subject, "nsubj", self._finite(verb, subject))
        is_marked = subject[0].tag in ("DT", "PRP", "PRP$", "NNP")
        return after(noun, "acl:relcl", clause if is_marked and self._chance(0.2) else before(pronoun, "obj", clause))

    # Verb phrases

    def _transitive(self) -> str:
        return self._pick(transitive=6, rare_verb=2.5, ambiguous=1.5)

    def _intransitive(self) -> str:
        return self._pick(intransitive=6, rare_verb=1.5, ambiguous=2)

    def _form(self, verb: str, tag: str) -> Sentence | None:
        regular = {"VB": verb, "VBP": verb, "VBZ": with_s(verb), "VBD": _IRREGULAR_PASTS.get(verb)}
        form = regular.get(tag) or self.words.forms[verb].get(tag)
        return single(form, tag) if form else None

    def _tensed(self, verb: str, subject: Sentence, *, is_past: bool) -> Sentence:
        is_bare = _is_plural(subject) or not self.is_inflected
        present = single(verb, "VBP") if is_bare else single(with_s(verb), "VBZ")
        return (is_past and self._form(verb, "VBD")) or present

    def _be(self, subject: Sentence) -> Sentence:
        if self._chance(0.3) or subject[0].form == "I":
            return single("were" if _is_plural(subject) and subject[0].form != "I" else "was", "VBD")
        return single("are", "VBP") if _is_plural(subject) else single("is", "VBZ")

    def _auxiliary(self, subject: Sentence) -> Sentence:
        if self._chance(0.35):
            return self._one_of("MD", "can", "will", "should", "must", "could", "may")
        if self._chance(0.3):
            return single("did", "VBD")
        return single("do", "VBP") if _is_plural(subject) else single("does", "VBZ")

    def _finite(self, verb: str, subject: Sentence) -> Sentence:
        if self._chance(0.12):
            auxiliary = self._auxiliary(subject)
            negation = [(single("not", "RB"), "advmod")] if auxiliary[0].tag != "MD" or self._chance(0.2) else []
            return _leading(single(verb, "VB"), (auxiliary, "aux"), *negation)
        word = self._tensed(verb, subject, is_past=self._chance(0.27))
        if self._chance(0.04):
            return before(self._one_of("RB", "often", "never", "always", "rarely", "also"), "advmod", word)
        return word

    def _extended(self, phrase: Sentence, verb: str) -> Sentence:
        if self._chance(0.07):
            return after(phrase, "advmod", single(self._pick(adverb=1), "RB"))
        if self._chance(0.1) and (obliques := self.words.obliques.get(verb)):
            preposition, noun = self.random.choice(obliques)
            if preposition != "of":
                return after(phrase, "obl", before(single(preposition, "IN"), "case", self._determined(noun)))
        return phrase

    def _with_object(self, phrase: Sentence, verb: str) -> Sentence:
        return self._extended(after(phrase, "obj", self._argument(verb, "obj")), verb)

    def _with_two_objects(self, phrase: Sentence, verb: str) -> Sentence:
        receiver = self._simple(verb, "iobj")
        if receiver[-1].tag == "NN" and receiver[0].tag not in ("DT", "PRP$"):  # it would read as a compound
            receiver = self._noun(receiver[-1].form, is_plural=True)
        return after(after(phrase, "iobj", receiver), "obj", self._determined(self._lemma(verb, "obj")))

    def _description(self) -> Sentence:
        if self._chance(0.75):
            return self._adjective()
        return before(single("a", "DT"), "det", self._noun(self._pick(noun=1, agent=1), is_plural=False))

    def _predicate(self, subject_of: Callable[[str], Sentence], intransitive: float) -> tuple[Sentence, Sentence]:
        """Choose a verb, then a subject to suit it. Return the subject and the verb phrase."""
        if self._chance(intransitive):
            subject = subject_of(verb := self._intransitive())
            return subject, self._extended(self._finite(verb, subject), verb)
        shape = self.random.random()
        verb = self.random.choice(_GIVING) if shape < 0.15 else self._transitive()
        subject = subject_of(verb)
        if shape < 0.13:
            return subject, self._with_two_objects(self._finite(verb, subject), verb)
        if shape < 0.8:
            return subject, self._with_object(self._finite(verb, subject), verb)
        if shape < 0.88:
            return subject, before(self._be(subject), "cop", self._description())
        return subject, self._two_verbs(verb, subject)

    def _two_verbs(self, verb: str, subject: Sentence) -> Sentence:
        """Two verbs that share an object, or two verb phrases."""
        is_past, shape = self._chance(0.25), self.random.random()
        other = self._pick(intransitive=1) if 0.8 < shape < 0.9 else self._pick(transitive=1)
        first, second = (self._tensed(each, subject, is_past=is_past) for each in (other, verb))
        second = before(self._one_of("CC", "and", "and", "and", "or"), "cc", second)
        if shape < 0.55:
            return self._with_object(after(first, "conj", second), verb)
        if shape < 0.8:
            first = after(first, "obj", self._simple(other, "obj"))
        return after(first, "conj", second if shape >= 0.9 else self._with_object(second, verb))

    def _clause(self, relative: float = 0.0, intransitive: float = 0.2) -> Sentence:
        subject, predicate = self._predicate(lambda verb: self._argument(verb, "nsubj", relative), intransitive)
        return before(subject, "nsubj", predicate)

    def _infinitive(self) -> Sentence:
        verb = self._transitive()
        return before(single("to", "TO"), "mark", after(single(verb, "VB"), "obj", self._simple(verb, "obj")))

    # Sentences

    def _statement(self) -> Sentence:
        return self._clause(relative=0.42, intransitive=0.15)

    def _noun_phrase_alone(self) -> Sentence:
        noun = self._determined(self._pick(noun=4, agent=1, rare_noun=1))
        return self._relativised(noun) if self._chance(0.7) else noun

    def _imperative(self) -> Sentence:
        verb = self._transitive()
        order = self._with_object(single(verb, "VB"), verb)
        if self._chance(0.08):
            verb = self.random.choice(_GIVING)
            order = self._with_two_objects(single(verb, "VB"), verb)
        if self._chance(0.12):
            other = self._transitive()
            order = after(
                order, "conj", before(single("and", "CC"), "cc", self._with_object(single(other, "VB"), other))
            )
        return order

    def _two_clauses(self) -> Sentence:
        intransitive = self.random.choice([0.2, 0.9, 1.0])
        first, second = (self._clause(intransitive=intransitive) for _ in range(2))
        if self._chance(0.2):
            joiner = self._one_of("IN", "while", "because", "if", "although")
            return after(first, "advcl", before(joiner, "mark", second))
        return after(first, "conj", before(self._one_of("CC", "and", "and", "and", "but"), "cc", second))

    def _asked(self, sentence: Sentence) -> Sentence:
        return _ended(sentence, "?") if self._chance(0.5) else sentence

    def _polar_question(self) -> Sentence:
        verb = self._transitive()
        self.bareness = min(self.bareness, 0.2)
        subject = self._argument(verb, "nsubj")
        if self._chance(0.6):
            return self._asked(_leading(self._description(), (self._be(subject), "cop"), (subject, "nsubj")))
        phrase = (
            self._with_object(single(verb, "VB"), verb) if self._chance(0.7) else single(self._intransitive(), "VB")
        )
        return self._asked(_leading(phrase, (self._auxiliary(subject), "aux"), (subject, "nsubj")))

    def _object_question(self, wanted: Sentence) -> Sentence:
        verb = self._transitive()
        subject = self._simple(verb, "nsubj")
        return _leading(single(verb, "VB"), (wanted, "obj"), (self._auxiliary(subject), "aux"), (subject, "nsubj"))

    def _wh_question(self) -> Sentence:
        wanted = self._one_of("WP", "who", "what")
        if self._chance(0.5):
            noun = self._noun(self._pick(noun=2, agent=1), self._chance(0.4))
            wanted = before(self._one_of("WDT", "which", "what"), "det", noun)
        if self._chance(0.5):
            return self._asked(self._object_question(wanted))
        return self._asked(before(wanted, "nsubj", self._predicate(lambda _: wanted, intransitive=0.1)[1]))

    def _kind_question(self) -> Sentence:
        noun = before(single("of", "IN"), "case", self._noun(self._pick(noun=2, agent=1), self._chance(0.2)))
        kind = before(self._one_of("WDT", "what", "what", "which"), "det", self._one_of("NN", *_KINDS))
        wanted = after(kind, "nmod", noun)
        if self._chance(0.5):
            return self._asked(self._object_question(wanted))
        subject = self._simple("be", "nsubj")
        return self._asked(after(after(wanted, "cop", self._be(subject)), "nsubj", subject))

    def _exclamation(self) -> Sentence:
        self.bareness = 0
        subject = self._one_of("DT", "this", "that") if self._chance(0.25) else self._simple("be", "nsubj")
        if self._chance(0.3):
            topic = before(single("how", "WRB"), "advmod", single(self._pick(adjective=1), "JJ"))
        else:
            is_plural = self._chance(0.2)
            topic = single(lemma := self._pick(noun=2, agent=1), "NN")
            topic = before(self._adjective(), "amod", self._noun(lemma, True) if is_plural else topic)
            topic = topic if is_plural else before(single("a", "DT"), "det", topic)
            topic = before(single("what", "WDT"), "det" if is_plural else "det:predet", topic)
            if self._chance(0.25):
                clause = before(subject, "nsubj", self._tensed(self._transitive(), subject, is_past=self._chance(0.6)))
                return _ended(before(topic, "obj", clause), "!")
        whole = topic if self._chance(0.15) else after(after(topic, "nsubj", subject), "cop", self._be(subject))
        return _ended(whole, "!") if self._chance(0.8) else whole

    def _quotation(self) -> Sentence:
        self.bareness = min(self.bareness, 0.1)
        said = self._imperative() if self._chance(0.15) else self._clause()
        said = _ended(said, self.random.choice(",,,,,!"))
        if self._chance(0.8):
            said = _ended(before(mark('"'), "punct", said), '"')
        speaker = self._one_of("PRP", "he", "she") if self._chance(0.35) else self._simple("say", "nsubj")
        verb = self._tensed(self.random.choice(_SAYING), speaker, is_past=self._chance(0.85))
        is_inverted = speaker[0].tag != "PRP" and self._chance(0.35)
        frame = after(verb, "nsubj", speaker) if is_inverted else before(speaker, "nsubj", verb)
        if self._chance(0.4):
            frame = after(frame, "advmod", single(self._pick(adverb=1), "RB"))
        return before(said, "ccomp", frame)

    def _headline(self) -> Sentence:
        self.bareness = 1
        shape = self.random.random()
        verb = self.random.choice(_WANTING) if shape < 0.25 else self._transitive()
        subject = self._noun(self._lemma(verb, "nsubj"), self._chance(0.3))
        phrase = self._tensed(verb, subject, is_past=False)
        if shape < 0.25:
            phrase = after(phrase, "xcomp", self._infinitive())
        elif shape < 0.65:
            plan = self._noun(self.random.choice(_PLANS), self._chance(0.2))
            phrase = after(phrase, "obj", after(plan, "acl", self._infinitive()))
        else:
            phrase = self._with_object(phrase, verb)
        return before(subject, "nsubj", phrase)

    def _embedding(self) -> Sentence:
        inner, shape = self._clause(), self.random.random()
        verb = self.random.choice(_ASKING if shape < 0.6 else _THINKING)
        if shape < 0.35:
            or_not = before(single("or", "CC"), "cc", single("not", "RB"))
            whether = single("whether", "IN")
            if shape < 0.27:
                whether = after(after(whether, "fixed", single("or", "CC")), "fixed", single("not", "RB"))
            else:
                inner = inserted(inner, len(inner), or_not, root_of(inner), "conj")
            inner = before(whether, "mark", inner)
        elif shape < 0.9:
            inner = before(self._one_of("IN", "whether", "if") if shape < 0.6 else single("that", "IN"), "mark", inner)
        subject = self._simple(verb, "nsubj")
        return before(subject, "nsubj", after(self._finite(verb, subject), "ccomp", inner))

    def _gerund_subject(self) -> Sentence:
        while not (gerund := self._form(verb := self._pick(transitive=1), "VBG")):
            pass
        target = self._determined(self._lemma(verb, "obj"))
        if self._chance(0.3):
            both = after(self._attribute(), "conj", before(single("and", "CC"), "cc", self._adjective()))
            target = before(both, "amod", single(self._lemma(verb, "obj"), "NN"))
        subject = after(gerund, "obj", target)
        return before(subject, "csubj", self._predicate(lambda _: single("it", "PRP"), intransitive=0.08)[1])
