"""Models that add one ability to any learner."""
