"""The tests of the merge base that a change touches, and the edits that bring them back."""
