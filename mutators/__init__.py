"""Source in, edits out. No git, no processes, nothing from reviewbot."""
