"""What search engines should be told."""
