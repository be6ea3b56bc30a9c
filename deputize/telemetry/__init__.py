"""Traces, metrics and logs. None holds a prompt or an answer unless `record_content` is set."""
