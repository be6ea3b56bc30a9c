"""The A2A extensions that Deputize speaks."""

REPEATS = "urn:deputize:extension:repeats:v1"
"""The agent answers a repeated message with the task that it already started."""

DONE = "urn:deputize:extension:done:v1"
"""The agent takes the actions in a part labelled `done` as made, and asks before any other."""

SPOKEN = frozenset({REPEATS, DONE})
