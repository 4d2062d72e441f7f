"""Repairing tests whose expected value is an alias of the actual one."""
