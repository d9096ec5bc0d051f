"""Which pages to list, their dates and chunks, and replacing the files safely."""
