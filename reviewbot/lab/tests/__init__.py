"""The stages that judge tests: which ones the change broke, and what each new one is worth."""
