"""The lab runs experiments and returns evidence. Start at `pipeline.py`."""
