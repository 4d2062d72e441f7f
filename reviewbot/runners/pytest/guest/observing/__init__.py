"""Records what tests could have seen."""
