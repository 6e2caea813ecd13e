"""What the benchmarks share: the two sides, the measuring, and the report."""
