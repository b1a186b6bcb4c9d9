"""From a file's bytes to its pictures and metadata."""
