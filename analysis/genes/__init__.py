"""Gene identifiers, gene sets and enrichment."""
