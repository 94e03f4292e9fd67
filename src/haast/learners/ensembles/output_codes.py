"""Random output codes: each member learns only which of two groups a class is in."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Annotated

from haast.core.fields import Axes, Floats, Index, Ints, PerClass, Row
from haast.core.kernel import compiled
from haast.core.learning import ClassifierKernel
from haast.core.random import Random, Seed
from haast.core.schema import with_derived_axes
from haast.core.state import grow

_CANDIDATES, _MOST_COMPARED = 8, 64


@compiled
class TwoGroups(ClassifierKernel):
    learner: ClassifierKernel
    group_of: Annotated[Ints, Axes("class"), Index("group")]
    votes: Annotated[Floats, Axes("group", scratch=True)]
    seed: int
    member: int
    n_members: int

    def __init__(self, learner: ClassifierKernel, seed: Seed, member: int, n_members: int) -> None:
        self.learner, self.seed, self.member, self.n_members = learner, Random(seed).bits(), member, n_members
        grow(self, "group", 2)

    def member_axes(self, lengths: Mapping[str, int]) -> Mapping[str, int]:
        return with_derived_axes({**lengths, "class": 2})

    def after_growth(self) -> None:
        """Classes 2k and 2k + 1 get opposite codes, so every member's groups stay even however many classes come."""
        codes = _codes(self.seed, self.n_members, (len(self.group_of) + 1) // 2)
        self.group_of[:] = [((codes[c // 2] >> self.member) ^ c) & 1 for c in range(len(self.group_of))]

    def reset(self) -> None:
        self.learner.reset()

    def learn(self, x: Row, y: int, w: float) -> None:
        self.learner.learn(x, self.group_of[y], w)

    def predict(self, x: Row, out: PerClass) -> None:
        self.votes[0] = self.votes[1] = 0.0
        self.learner.predict(x, self.votes)
        self.hand_out(out)

    def test_then_train(self, x: Row, y: int, w: float, out: PerClass) -> None:
        self.votes[0] = self.votes[1] = 0.0
        self.learner.test_then_train(x, self.group_of[y], w, self.votes)
        self.hand_out(out)

    def hand_out(self, out: PerClass) -> None:
        for c in range(len(out)):
            out[c] = self.votes[self.group_of[c]]

    def check_state(self) -> bool:
        return len(self.votes) == 2 and 0 <= self.member < self.n_members <= 10_000


@lru_cache(maxsize=4)
def _codes(seed: int, n_bits: int, n_codes: int) -> list[int]:
    """Each code is the one of a few random candidates that is least like the codes before it and their opposites."""
    draws, codes = Random((seed,)), list[int]()

    def candidate() -> int:
        return sum(draws.bits() << shift for shift in range(0, n_bits, 32)) % (1 << n_bits)

    def distance(code: int) -> int:
        differences = [(code ^ other).bit_count() for other in codes[-_MOST_COMPARED:]]
        return min((min(n, n_bits - n) for n in differences), default=0)

    while len(codes) < n_codes:
        codes.append(max((candidate() for _ in range(_CANDIDATES)), key=distance))
    return codes
