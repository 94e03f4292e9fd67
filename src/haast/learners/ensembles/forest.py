"""The adaptive random forest."""

from haast.core.learning import ClassifierKernel
from haast.core.parameters import parameter
from haast.core.random import Random, Seed
from haast.learners.ensembles.renewing import RenewingEnsemble
from haast.learners.subspaces import Subspaces
from haast.learners.trees.hoeffding import HoeffdingTree
from haast.learners.trees.random_leaves import RandomLeavesKernel


class AdaptiveRandomForest(RenewingEnsemble):
    """Trees whose leaves each see random features. One whose error rate rises gives way to a younger one.

    Gomes et al. (2017), "Adaptive random forests for evolving data stream classification". Votes are weighted by
    accuracy. With `drift_detector=None` it is a plain online random forest.

    >>> model = AdaptiveRandomForest(n_models=5)
    >>> model.learn_many([[0.0], [1.0]] * 2000, ["low", "high"] * 1500 + ["high", "low"] * 500)
    >>> model.predict_one([0.0])
    'high'
    """

    base: HoeffdingTree = parameter("HoeffdingTree(grace_period=50, delta=0.01)", "The settings of the trees.")

    def make_kernel(self, seed: Seed) -> ClassifierKernel:
        return self._committee(seed, self._tree)

    def _tree(self, seed: Seed) -> ClassifierKernel:
        return self.base.make_tree(RandomLeavesKernel, subspaces=Subspaces(self.max_features, Random(seed)))
