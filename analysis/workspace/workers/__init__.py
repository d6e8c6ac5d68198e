"""Taking jobs from the queue, and running each in a fresh process."""
