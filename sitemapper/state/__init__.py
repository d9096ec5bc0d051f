"""The state file: where it is, who holds it, and all SQL on the tables of what was published."""
