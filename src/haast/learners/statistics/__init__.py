"""Summaries of labelled rows. Each keeps many side by side, one per node or slot, so a tree needs only one."""
