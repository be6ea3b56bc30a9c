"""Showing a task: its progress as it works, and its outcome."""
