"""What a job can be asked to do."""
