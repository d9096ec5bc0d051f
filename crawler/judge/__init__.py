"""What is a page, and what is worth fetching. It works between rounds, on what is stored."""
