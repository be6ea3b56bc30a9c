"""What `deputize doctor` checks."""
