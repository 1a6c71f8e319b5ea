"""Feed the readers damaged and oversized input under caps on memory and time; print whatever is not a clear error.

`python tests/fuzzing.py ROUNDS SEED`, in an empty folder.
"""

import io
import json
import random
import re
import resource
import signal
import sys
import traceback
from collections import Counter
from contextlib import suppress
from pathlib import Path

from qnlpc import Compiler, Layout, Model, QnlpcError, train, write_stream
from qnlpc.corpus import read_corpus
from qnlpc.model import container

MEMORY, SECONDS, MANY = 4 << 30, 20, 10_000
LEXICON = 'owls, "field mice" : N # nouns\nhunt : (S\\NP)/NP | n.r s\n%unary N => NP\n%root S\n%without fx\n'
AUTO = r"(<T S 1 2> (<T NP 0 1> (<L N NNS NNS owls N>) ) (<L S[dcl]\NP VBP VBP hunt S[dcl]\NP>) )"
CSV = 'id,text,label\n1,"Owls, sadly, hunt",1\n2,"Mice ""hide""\nwell",0\n'
NUMBERS = ["0", "1", "2", "3", "7", "64", "999999999", "9" * 18]
PIECES = [
    *NUMBERS,
    *'"\\()[]{}\n\t,;/²٣ ',
    "",
    "-1",
    "1e999",
    "nan",
    "null",
    "\\ud800",
    ".l" * 300,
    "%0",
    "$0",
    "q0",
    "#0",
]
VALUES = [None, True, 0, -1, 10**30, 1e308, "", "x", "(", "\ud800", "n=99", [], {}, [[]], ["a", "a"]]
OVERSIZED = [
    ("ir", "qnlpc 1\nnetwork {\n" + '$0 = "a" (n) = {\n' * MANY),
    ("ir", 'qnlpc 1\nsentence 1 "' + "a" * 100 * MANY),
    ("ir", "qnlpc 1\nderivation {\n#0 = word `" + "(" * MANY + "N" + ")" * MANY + '` "a"\n}'),
    ("ir", 'qnlpc 1\npregroup {\n"a" (' + "n " * MANY + ")\ncups\n}"),
    ("auto", "(<T S 0 1> " * 2000 + "(<L S a a a S>)" + ")" * 2000),
    ("auto", "(<L " + "a " * MANY),
    ("lex", "owls : " + "|".join(f"C{i}" for i in range(MANY))),
    ("lex", "owls : C0\n" + "".join(f"%unary C{i} => C{i + 1}\n" for i in range(2000))),
    ("lex", "owls : " + "n.r " * MANY),
    ("jsonl", '{"words":' * MANY),
    ("jsonl", json.dumps({"words": ["a"], "types": [["n"] * MANY], "cups": []})),
    ("csv", "text,label\n" + 'a","\n' * MANY),
]


def damaged_text(text, rng):
    pieces = re.findall(r"\d+|[^\W\d]+|.", text, re.DOTALL)
    for _ in range(rng.choice([1, 1, 2, 3])):
        place, numbers = rng.randrange(len(pieces)), [i for i, piece in enumerate(pieces) if piece.isdigit()]
        if numbers and rng.random() < 0.4:
            pieces[rng.choice(numbers)] = rng.choice(NUMBERS)
        else:
            pieces[place : place + rng.choice([1, 1, 4])] = [rng.choice(rng.choice([PIECES, pieces]))]
    return "".join(pieces)


def damaged_json(value, rng):
    if not (isinstance(value, dict | list) and value and rng.random() < 0.85):
        return rng.choice(VALUES)
    value, key = value.copy(), rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if rng.random() < 0.1:
        del value[key]
    else:
        value[key] = damaged_json(value[key], rng)
    return value


def use(kind, content, compiler, arrays):
    """What is read must also be usable."""
    name = f"input.{kind}"
    if kind == "model":
        container.write(name, "model", content, arrays, durable=False)
        Model.load(name).predict("owls hunt", "numpy")
        return
    Path(name).write_text(content, "utf-8")
    if kind == "lex":
        Compiler(lexicon=name, level=0).qasm("owls hunt")
    elif kind == "csv":
        list(read_corpus(name, Layout(labelled=True)))
    else:
        for sentence in compiler.read(name):
            with suppress(QnlpcError):
                list(compiler.run([sentence], "numpy"))
            compiler.qasm(sentence)


def out_of_time(number, frame):
    raise TimeoutError


def main(rounds, seed):
    Path("l.lex").write_text(LEXICON)
    train([("owls hunt", 1), ("field mice hunt", 0)], lexicon="l.lex", layers=1, epochs=1, backend="numpy").save("m")
    _, description, arrays = container.read("m", "model")
    compiler, rng = Compiler(lexicon="l.lex"), random.Random(seed)
    sound = [("lex", LEXICON), ("auto", AUTO), ("csv", CSV), ("model", description)]
    for emit in ("pregroup", "ir", "ir-derivation", "ir-circuit", "ir-network"):
        write_stream(compiler, compiler.parse("owls hunt field mice"), text := io.StringIO(), emit)
        sound.append(("jsonl" if emit == "pregroup" else "ir", text.getvalue()))
    damaged = [(k, (damaged_json if k == "model" else damaged_text)(c, rng)) for k, c in rng.choices(sound, k=rounds)]

    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    signal.signal(signal.SIGVTALRM, out_of_time)
    outcomes = Counter()
    for kind, content in OVERSIZED + damaged:
        signal.setitimer(signal.ITIMER_VIRTUAL, SECONDS)
        try:
            use(kind, content, compiler, arrays)
            outcomes[f"{kind} read"] += 1
        except QnlpcError:
            outcomes[f"{kind} refused"] += 1
        except Exception:
            outcomes["faults"] += 1
            print(f"{kind}: {content!a:.2000}\n{traceback.format_exc()}", file=sys.stderr)
    print(json.dumps(outcomes, sort_keys=True))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
