"""Other Linux systems to build and test on: what scripts/on-system and scripts/package share."""
