"""The worklists as one viewer may see them, and decisions on the files to retire."""
