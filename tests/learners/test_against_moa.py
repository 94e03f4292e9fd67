"""Accuracy on public data, against what MOA's twins score on the same files with their defaults."""

import pytest

import haast

MODELS = ["MajorityClass", "NoChange", "NaiveBayes", "DecisionStump", "HoeffdingTree(leaf_prediction=mc)"]
MODELS += ["HoeffdingTree(leaf_prediction=nb)", "HoeffdingTree", "OnlineBagging"]
MOA = {
    "elecNormNew.arff.gz": [57.53, 85.33, 73.36, 67.21, 75.72, 77.43, 79.19, 82.42],
    "weather.csv": [68.62, 68.03, 69.22, 68.62, 71.25, 72.19, 73.44, 74.84],
}


@pytest.mark.parametrize("file", MOA)
def test_accuracy_is_within_half_a_point(shared_data, file):
    report = haast.prequential(haast.read(shared_data / "classification" / file), MODELS)
    assert [100 * result.metrics["accuracy"] for result in report.results] == pytest.approx(MOA[file], abs=0.5)
