"""Answers to a person's question: status and the Home tab."""
