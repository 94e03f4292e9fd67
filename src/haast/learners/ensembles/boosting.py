"""Online boosting."""

import math
from collections.abc import Sequence
from typing import Annotated

from haast.core.fields import Axes, Floats, PerClass, Row
from haast.core.kernel import compiled
from haast.core.learning import ClassifierKernel, add_shares, clear, winner
from haast.core.random import Random, Seed
from haast.core.state import grow
from haast.learners.ensembles.ensemble import Ensemble

_LEAST_ERROR = 1e-9  # A member that has made no mistake gets a large vote, not an infinite one.
_MOST_COPIES = 1e15


@compiled
class BoostingKernel(ClassifierKernel):
    members: list[ClassifierKernel]
    right: Annotated[Floats, Axes("member")]
    wrong: Annotated[Floats, Axes("member")]
    weight_seen: float
    random: Random
    votes: Annotated[Floats, Axes("class", scratch=True)]

    def __init__(self, members: Sequence[ClassifierKernel], random: Random) -> None:
        self.members, self.random = list(members), random
        grow(self, "member", len(members))

    def reset(self) -> None:
        self.weight_seen = 0.0
        for m in range(len(self.members)):
            self.members[m].reset()
            self.right[m] = self.wrong[m] = 0.0

    def predict(self, x: Row, out: PerClass) -> None:
        for m in range(self.n_voters()):
            add_shares(self.ask(m, x), out, self.say(m))

    def learn(self, x: Row, y: int, w: float) -> None:
        self.test_then_train(x, y, w, self.votes[:0])

    def test_then_train(self, x: Row, y: int, w: float, out: PerClass) -> None:
        """Each member passes the row on with more weight if it still gets it wrong, and with less if not."""
        self.weight_seen += w
        rate, n_voters = 1.0, self.n_voters() if len(out) > 0 else 0
        for m in range(len(self.members)):
            weight = w * self.random.poisson(rate)
            if weight > 0.0 and m < n_voters:
                clear(self.votes)
                self.members[m].test_then_train(x, y, weight, self.votes)
                add_shares(self.votes, out, self.say(m))
            elif weight > 0.0:
                self.members[m].learn(x, y, weight)
            votes_now = self.ask(m, x)
            if weight == 0.0 and m < n_voters:
                add_shares(votes_now, out, self.say(m))
            sums = self.right if winner(votes_now) == y else self.wrong
            sums[m] += rate * w
            if sums[m] > 0.0:
                rate = min(rate * self.weight_seen / (2.0 * sums[m]), _MOST_COPIES)

    def n_voters(self) -> int:
        """Members vote up to the first that is no better than a coin. If that is the very first, it votes alone."""
        n = 0
        while n < len(self.members) and self.wrong[n] < self.right[n]:
            n += 1
        return max(n, 1)

    def say(self, member: int) -> float:
        right, wrong = self.right[member], self.wrong[member]
        return math.log(right / max(wrong, _LEAST_ERROR * right)) if wrong < right and right > 1e-290 else 1.0

    def ask(self, member: int, x: Row) -> PerClass:
        clear(self.votes)
        self.members[member].predict(x, self.votes)
        return self.votes

    def check_state(self) -> bool:
        return len(self.members) == len(self.right) > 0


class OnlineBoosting(Ensemble):
    """A chain of learners, in which each gives the next more of the rows that it gets wrong (online AdaBoost).

    Oza and Russell (2001), "Online bagging and boosting".

    >>> import haast
    >>> report = haast.prequential(haast.RandomRBF(), ["NaiveBayes", OnlineBoosting(base="NaiveBayes")], limit=9000)
    >>> report.results[0].metrics["accuracy"] < report.results[1].metrics["accuracy"]
    True
    """

    def make_kernel(self, seed: Seed) -> ClassifierKernel:
        members = [self.base.make_kernel((*seed, self.seed, member)) for member in range(self.n_models)]
        return BoostingKernel(members, Random((*seed, self.seed)))
