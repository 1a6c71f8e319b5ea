"""Print a derivation for people to read."""

from __future__ import annotations

from qnlpc.ir.derivation import Derivation, Rule
from qnlpc.ir.support.printable import printable

# Deeper branches stop moving right, so that the output stays linear in a long sentence.
_MAX_INDENT = 120


def outline(derivation: Derivation) -> str:
    """An indented tree, with each phrase's category and rule, and each word's category."""
    lines = []
    stack = [(len(derivation.steps) - 1, "", "")]
    while stack:
        index, branch, indent = stack.pop()
        rule, category, left, right = derivation.steps[index]
        if rule is Rule.WORD:
            lines.append(f"{branch}{category}  {derivation.words[left]}\n")
            continue
        lines.append(f"{branch}{category}  <{rule}>\n")
        indent = indent[:_MAX_INDENT]
        stack.append((left if right < 0 else right, indent + "└─ ", indent + "   "))
        if right >= 0:
            stack.append((left, indent + "├─ ", indent + "│  "))
    return printable("".join(lines))
