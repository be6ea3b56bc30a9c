"""Measuring an agent, a strategy or the whole network on a file of questions."""
