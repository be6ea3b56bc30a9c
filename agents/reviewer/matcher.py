"""A program that applies one pattern or JSON Schema, within a limit on its processor time."""

import json
import re
import signal
import sys
from typing import Any

_CPU_SECONDS = 2


def _limit() -> None:
    # Nothing handles the signal, so it ends the process even in the middle of a match.
    signal.setitimer(signal.ITIMER_PROF, _CPU_SECONDS)


def _match_pattern(pattern: str, text: str) -> dict[str, str]:
    _limit()
    try:
        found = re.search(pattern, text)
    except (re.error, RecursionError, OverflowError) as error:
        return {"unusable": f"{error}."}
    return {"fault": "" if found else f"It must match the pattern {pattern[:300]}"}


def _match_schema(schema: dict[str, Any], value: Any) -> dict[str, str]:
    import jsonschema
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    _limit()
    try:
        kind = jsonschema.validators.validator_for(schema, jsonschema.Draft202012Validator)
        kind.check_schema(schema)
        # With an empty registry, a `$ref` to an address is never fetched.
        errors = kind(schema, registry=Registry()).iter_errors(value)
        problem = jsonschema.exceptions.best_match(errors)
    except jsonschema.SchemaError as error:
        return {"unusable": f"{error.message[:200]}."}
    except Unresolvable:
        return {"unusable": "it refers to a schema that it does not contain."}
    except (RecursionError, TypeError, AttributeError, re.error):
        return {"unusable": "it is malformed, or refers to itself without end."}
    if problem is None:
        return {"fault": ""}
    fault = f"{problem.json_path}: {problem.message[:200]}"
    return {"fault": f"It must be JSON of the schema {json.dumps(schema)[:1000]}, but {fault}."}


if __name__ == "__main__":
    job = json.load(sys.stdin)
    json.dump(_match_pattern(**job) if "pattern" in job else _match_schema(**job), sys.stdout)
