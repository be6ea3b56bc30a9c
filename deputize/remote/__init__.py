"""Calling other agents: their cards, the client that speaks to them, and the outbound guard."""
