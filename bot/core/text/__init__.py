"""Reading what people type, and wording numbers and names."""
