"""What an owner keeps on disk: uploads, cohorts and gene sets."""
