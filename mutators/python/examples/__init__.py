"""The missing test: inputs near the suite's own, and a test function for one of them."""

from mutators.python.examples.calls import show_call
from mutators.python.examples.inputs import nearby_inputs
from mutators.python.examples.writing import write_test

__all__ = ["nearby_inputs", "show_call", "write_test"]
