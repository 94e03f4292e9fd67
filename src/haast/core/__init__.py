"""Schema, blocks, parameters, model bases, compilation, random numbers and model files."""
