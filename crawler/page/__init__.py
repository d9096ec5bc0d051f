"""Bytes in, the facts of one page out. No I/O."""
