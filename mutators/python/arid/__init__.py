"""Arid code is not worth a test: logging, the wording of messages, guards for another platform."""
