"""Agent Cards as people really publish them: finding, reading and trusting one."""

from deputize.remote.cards.reading import read_own_card

__all__ = ["read_own_card"]
