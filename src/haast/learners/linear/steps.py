"""The size of a gradient step."""

MAX_SETTING = 1e6
"""For a learning rate or a penalty. It keeps their products with the largest row weight finite."""


def damped_step(rate: float, curvature: float) -> float:
    """Close to `rate` while that is small, and never above 1 / `curvature`, so that a step cannot overshoot.

    It is the implicit step (Toulis and Airoldi, 2017) on a parabola with that curvature, which must be the most that
    the row's loss can have in the weights.
    """
    return rate / (1.0 + rate * curvature)
