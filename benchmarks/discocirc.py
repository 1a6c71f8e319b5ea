"""Text to QASM with the DisCoCirc reader, on generated stories of growing length."""

import random
from time import process_time

from harness import duration

from qnlpc import Compiler


def story(words: int) -> str:
    rng, lines = random.Random(words), []
    names, verbs = ["Alice", "Bob", "Claire", "David", "Emma"], ["likes", "finds", "sees", "paints", "sells"]
    while sum(line.count(" ") + 1 for line in lines) < words:
        name, verb, thing = rng.choice(names), rng.choice(verbs), f"the old box{rng.randrange(words // 20)}"
        lines.append(f"{name} {verb} {thing}. {rng.choice(names)} knows that they quickly {verb[:-1]} it.")
    return " ".join(lines)


def main() -> None:
    print("| DisCoCirc text | Text to QASM, CPU time | Per word |\n|---|---|---|")
    Compiler(reader="discocirc").qasm(story(40))
    for words in (500, 1250, 5000):
        text, start = story(words), process_time()
        Compiler(reader="discocirc").qasm(text)
        seconds = process_time() - start
        print(f"| {words:,} words | {duration(seconds)} | {duration(seconds / words)} |", flush=True)


if __name__ == "__main__":
    main()
