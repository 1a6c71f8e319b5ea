"""Horizontal positions, from rules of the form "this lies at least so far to the left of that"."""

from __future__ import annotations

from collections.abc import Callable
from graphlib import TopologicalSorter

_ROUNDS = 4


class Spacing:
    def __init__(self) -> None:
        self.before: list[list[tuple[int, int]]] = []

    def position(self) -> int:
        """A new unknown."""
        self.before.append([])
        return len(self.before) - 1

    def keep(self, left: int, gap: int, right: int) -> None:
        self.before[right].append((left, gap))

    def solve(self, adjust: Callable[[list[int]], None]) -> list[int]:
        """The narrowest solution, with its slack spent on coming close to what `adjust` writes into it.

        The mean of two solutions is a solution, so pushing once to each side and averaging shares out a conflict.
        """
        graph = {right: [left for left, _ in rules] for right, rules in enumerate(self.before)}
        order = TopologicalSorter(graph).static_order()
        rules = [(left, gap, right) for right in order for left, gap in self.before[right]]

        def pushed_right(x: list[int]) -> list[int]:
            for left, gap, right in rules:
                if x[left] + gap > x[right]:
                    x[right] = x[left] + gap
            return x

        def pushed_left(x: list[int]) -> list[int]:
            for left, gap, right in reversed(rules):
                if x[right] - gap < x[left]:
                    x[left] = x[right] - gap
            return x

        least = pushed_right([0] * len(graph))
        most = pushed_left([max(least)] * len(graph))
        x = [(low + high) // 2 for low, high in zip(least, most)]
        for _ in range(_ROUNDS):
            last = x.copy()
            adjust(x)
            x = [low if at < low else high if at > high else at for low, at, high in zip(least, x, most)]
            x = [(a + b) // 2 for a, b in zip(pushed_right(x.copy()), pushed_left(x))]
            if x == last:
                break
        return x
