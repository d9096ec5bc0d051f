"""What is on a site."""
