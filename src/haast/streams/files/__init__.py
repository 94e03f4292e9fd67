"""Text files and pipes as blocks: CSV, TSV and ARFF."""
