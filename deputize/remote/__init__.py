"""Calling other agents: reading their cards, delegating to them, and the outbound guard."""
