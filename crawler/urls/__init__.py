"""Decisions about URLs: spelling, identity, scope and robots.txt. No I/O."""
