"""Deputize: a network of A2A agents that finishes what it starts."""
