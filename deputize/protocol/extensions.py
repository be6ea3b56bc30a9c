"""The A2A extensions that Deputize speaks."""

REPEATS = "urn:deputize:extension:repeats:v1"
"""The agent answers a repeated message with the task that it already started."""

SPOKEN = frozenset({REPEATS})
