"""Load and replay the cases that `record.R` records."""
