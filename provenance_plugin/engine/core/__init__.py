"""Records, errors and geometry. Only `geometry` needs OpenCV, so a web process can use the rest."""
