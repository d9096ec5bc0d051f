"""What is an edit."""
