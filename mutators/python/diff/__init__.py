"""Compares two versions of the production code, and puts the changed sites back."""
