"""Verifying tokens, obtaining tokens, and the keys and records behind both."""
