"""What every model shares: threads, progress, errors, files."""
