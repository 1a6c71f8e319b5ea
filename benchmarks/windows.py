"""The sliding convolutional reader on texts of growing length: the CPU time for each word should not grow."""

import gc
from itertools import islice
from time import process_time

from harness import duration, zipf_words

from qnlpc import Compiler

# As the command does: the collector would scan the small tuples of the IR over and over.
gc.set_threshold(500_000, 20, 100)
print("| Words | `--discard` | Exact result, per word | QASM, per word | Qubits |\n|---|---|---|---|---|")
for discard in (False, True):
    for words in (30, 100, 300, 1000):
        text, evaluating, compiling = " ".join(islice(zipf_words(), words)), [], []
        for _ in range(3):
            # A new compiler remembers nothing of the text's shape.
            compiler, start = Compiler(reader="sliding-convolutional", discard=discard), process_time()
            list(compiler.run(text, threads=1))
            evaluating.append(process_time() - start)
            compiler.qasm(text)
            compiling.append(process_time() - start - evaluating[-1])
        times = " | ".join(duration(min(each) / words) for each in (evaluating, compiling))
        print(f"| {words:,} | {'yes' if discard else 'no'} | {times} | {compiler.circuit(text).width} |", flush=True)
