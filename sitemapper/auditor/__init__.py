"""Pages that no link reaches, and other findings."""
