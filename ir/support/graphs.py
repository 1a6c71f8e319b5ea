"""The two graph algorithms that every sentence needs. Importing networkx takes longer than compiling a sentence."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping, Sequence

NO_PARENT = -1


def spanning_forest(
    neighbours: Mapping[int, Iterable[int]] | Sequence[Iterable[int]],
    roots: Iterable[int],
    *,
    first: Iterable[int] = (),
    barred: Container[int] = (),
) -> dict[int, int]:
    """Each vertex's parent in a breadth-first forest, in the order of the search.

    The trees of `first` grow together. Then each of `roots` that is not yet reached grows a tree, until all vertices
    are. No tree grows into a `barred` vertex.
    """
    parents = dict.fromkeys(first, NO_PARENT)
    queue, unused = list(parents), iter(roots)
    while True:
        for vertex in queue:
            for other in neighbours[vertex]:
                if other not in parents and other not in barred:
                    parents[other] = vertex
                    queue.append(other)
        if len(parents) == len(neighbours):
            return parents
        for root in unused:
            if root not in parents:
                parents[root], queue = NO_PARENT, [root]
                break
        else:
            return parents


class DisjointSets:
    """Union-find on the numbers from 0. A set is known by its least member, its leader."""

    def __init__(self, size: int = 0) -> None:
        self._parents = list(range(size))

    def add(self) -> int:
        """A new number, in a set of its own."""
        number = len(self._parents)
        self._parents.append(number)
        return number

    def find(self, member: int) -> int:
        parents = self._parents
        while parents[member] != member:
            parents[member] = parents[parents[member]]
            member = parents[member]
        return member

    def union(self, a: int, b: int) -> int:
        """Join the sets of two leaders, and return the leader of both."""
        if a > b:
            a, b = b, a
        self._parents[b] = a
        return a

    def leaders(self) -> list[int]:
        """The leader of each number."""
        leaders: list[int] = []
        for member, parent in enumerate(self._parents):
            leaders.append(member if parent == member else leaders[parent])
        return leaders
