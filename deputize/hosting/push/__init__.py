"""Push notifications. The task log is the outbox: each webhook has a position in it."""
