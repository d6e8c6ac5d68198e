"""From sample tables to one row of variables a sample."""
