"""Reading the tests that a change adds or edits."""
