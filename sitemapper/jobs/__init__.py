"""What each command does, from checked settings to a result. Nothing here prints."""
