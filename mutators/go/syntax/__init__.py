"""Parsing Go, and what its syntax alone tells about names, imports and platforms."""
