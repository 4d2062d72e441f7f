"""Ginkgo's specs, which are tests of their own although one Go test runs them all."""
