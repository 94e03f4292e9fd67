"""Sources of rows: files, tables in memory and generators."""
