"""What a run hands back, posted in its card's thread."""
