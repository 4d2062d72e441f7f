"""Python source in, edits out."""
