"""A committee that replaces its worst member when any member's error rate rises."""

from collections.abc import Sequence
from typing import Annotated

from haast.core.fields import Axes, Floats, PerClass, Row
from haast.core.kernel import compiled
from haast.core.learning import ClassifierKernel, Rows, Votes, Weights, add_shares, clear, is_mistake
from haast.core.marks import separately
from haast.drift.detector import RISE, DetectorKernel

_LONGEST_TURN = 32


@compiled
class ReplacingCommittee(ClassifierKernel):
    members: list[ClassifierKernel]
    detectors: list[DetectorKernel]
    votes: Annotated[Floats, Axes(_LONGEST_TURN + 1, "class", scratch=True)]

    def __init__(self, members: Sequence[ClassifierKernel], detectors: Sequence[DetectorKernel]) -> None:
        self.members, self.detectors = list(members), list(detectors)

    def reset(self) -> None:
        for m in range(len(self.members)):
            self.members[m].reset()
            self.detectors[m].reset()

    def predict(self, x: Row, out: PerClass) -> None:
        for member in self.members:
            clear(self.votes[0])
            member.predict(x, self.votes[0])
            add_shares(self.votes[0], out)

    def learn(self, x: Row, y: int, w: float) -> None:
        self.test_then_train(x, y, w, self.votes[_LONGEST_TURN])

    def test_then_train(self, x: Row, y: int, w: float, out: PerClass) -> None:
        own, has_risen = self.votes[0], False
        for m in range(len(self.members)):
            clear(own)
            self.members[m].test_then_train(x, y, w, own)
            add_shares(own, out)
            has_risen |= self.watch(m, is_mistake(own, y))
        if has_risen:
            self.replace_worst()

    def run(self, rows: Rows, start: int, weights: Weights, votes: Votes) -> None:
        """Members are independent until a detector can next speak, so each takes all the rows until then at once."""
        first = 0
        while first < len(weights):
            n_rows, has_risen = min(_LONGEST_TURN, len(weights) - first), False
            for detector in self.detectors:
                n_rows = min(n_rows, detector.quiet_for() + 1)
            own, turn = self.votes[:n_rows], weights[first : first + n_rows]
            for m in range(len(self.members)):
                for i in range(n_rows):
                    clear(own[i])
                self.members[m].run(rows, start + first, turn, own)
                for i in range(n_rows if len(votes) else 0):
                    add_shares(own[i], votes[first + i])
                for i in range(n_rows):
                    if turn[i] > 0.0:
                        has_risen |= self.watch(m, is_mistake(own[i], rows.labels[start + first + i]))
            if has_risen:
                self.replace_worst()
            first += n_rows

    def watch(self, member: int, mistake: float) -> bool:
        """Return whether the worst member should be replaced."""
        if self.detectors[member].update(mistake) != RISE:
            return False
        if self.detectors[member].estimate() > 0.0:
            return True
        self.members[member].reset()  # Its detector started again at the alarm, and can no longer rank it.
        return False

    @separately
    def replace_worst(self) -> None:
        worst, most = 0, self.detectors[0].estimate()
        for m in range(1, len(self.detectors)):
            if self.detectors[m].estimate() > most:
                worst, most = m, self.detectors[m].estimate()
        self.members[worst].reset()
        self.detectors[worst].reset()

    def check_state(self) -> bool:
        return len(self.members) == len(self.detectors) > 0
