"""What is claimed, and how δ is shared between the claims."""
