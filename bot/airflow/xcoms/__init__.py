"""The values that runs hand back."""
