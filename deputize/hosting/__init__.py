"""The A2A server that every service runs on."""
