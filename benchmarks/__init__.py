"""These benchmarks time reviewbot beside its peers, on inputs that are built here. See docs/performance.md."""
