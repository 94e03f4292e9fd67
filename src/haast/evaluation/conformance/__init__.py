"""The conformance suite: what every model, built in or not, must do."""
