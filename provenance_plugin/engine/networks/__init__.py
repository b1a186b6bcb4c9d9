"""The trained models, one to a file, and where their weights come from."""
