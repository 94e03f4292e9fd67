"""Members that learn independently and vote. They can run one at a time over a block, or on threads."""

from collections.abc import Callable, Sequence
from typing import Annotated

import numpy as np

from haast.core.fields import Axes, Floats, PerClass, Row
from haast.core.kernel import compiled
from haast.core.learning import ClassifierKernel, Rows, Votes, Weights, add_shares, clear
from haast.core.native import native
from haast.core.state import is_compiled
from haast.core.threads import Threads

_TURN = 256  # Rows that a member walks before the next one's turn, while its own state is in the cache.
_LEAST_SHARED_WORK = 4096  # Rows times members below which waking a thread costs more than it saves.
_MOST_VOTES_HELD = 1 << 20


@compiled
class Committee(ClassifierKernel):
    """Votes are added in member order, however the work is divided."""

    members: list[ClassifierKernel]
    weighs_equally: bool
    """Whether each member's votes are first scaled to sum to 1. If not, a member scales its own."""
    votes: Annotated[Floats, Axes(_TURN, "class", scratch=True)]

    def __init__(self, members: Sequence[ClassifierKernel], weighs_equally: bool = True) -> None:
        self.members, self.weighs_equally = list(members), weighs_equally

    def reset(self) -> None:
        for member in self.members:
            member.reset()

    def learn(self, x: Row, y: int, w: float) -> None:
        for member in self.members:
            member.learn(x, y, w)

    def predict(self, x: Row, out: PerClass) -> None:
        for member in self.members:
            clear(self.votes[0])
            member.predict(x, self.votes[0])
            self.add(self.votes[0], out)

    def test_then_train(self, x: Row, y: int, w: float, out: PerClass) -> None:
        for member in self.members:
            clear(self.votes[0])
            member.test_then_train(x, y, w, self.votes[0])
            self.add(self.votes[0], out)

    def run(self, rows: Rows, start: int, weights: Weights, votes: Votes) -> None:
        for member in self.members:
            for first in range(0, len(weights), _TURN):
                out = votes[first : first + _TURN]
                own = self.votes[: len(out)]
                for i in range(len(own)):
                    clear(own[i])
                member.run(rows, start + first, weights[first : first + _TURN], own)
                for i in range(len(own)):
                    self.add(own[i], out[i])

    def add(self, own: PerClass, out: PerClass) -> None:
        if self.weighs_equally:
            add_shares(own, out)
        else:
            for c in range(len(out)):
                out[c] += own[c]

    def add_in_order(self, own: Annotated[Floats, Axes("member", "row", "class")], votes: Votes) -> None:
        for member in range(len(own)):
            for i in range(len(votes)):
                self.add(own[member, i], votes[i])

    def _shares_out(self, threads: Threads) -> Callable[[Rows, int, Weights, Votes], None] | None:
        if threads.count == 1 or len(self.members) == 1 or not is_compiled(self.members[0]):
            return None
        alone, add_in_order = native(self.run), native(self.add_in_order)
        runs = [native(member.run) for member in self.members]

        def share_out(rows: Rows, start: int, weights: Weights, votes: Votes) -> None:
            own = np.zeros((len(runs), *votes.shape))
            threads.each(lambda member: runs[member](rows, start, weights, own[member]), range(len(runs)))
            add_in_order(own, votes)

        def run(rows: Rows, start: int, weights: Weights, votes: Votes) -> None:
            step = max(_TURN, _MOST_VOTES_HELD // (len(runs) * max(votes.shape[1], 1)))
            for first in range(0, len(weights), step):
                part = slice(first, first + step)
                way = share_out if len(weights[part]) * len(runs) >= _LEAST_SHARED_WORK else alone
                way(rows, start + first, weights[part], votes[part])

        return run
