"""What two files' own pixels show about how they are related."""
