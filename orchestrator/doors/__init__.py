"""Front doors: protocols other than A2A that lead to the same tasks, under the same rules."""
