"""What makes a function of the address into a live page."""
