"""Write the files that follow from the code: cards, JSON Schemas and the settings page.

.venv/bin/python scripts/generate.py
"""

import json
import sys
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from google.protobuf.json_format import MessageToDict
from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic_settings import BaseSettings

from deputize.agent_file import AgentFile
from deputize.cli.targets import load_service
from deputize.hosting import describe
from deputize.orchestrator.runs.request import Options
from deputize.schemas.plan import Plan
from deputize.schemas.planning import PlanRequest
from deputize.schemas.progress import PROGRESS
from deputize.schemas.review import ReviewRequest, Verdict
from deputize.settings import Settings

ROOT = Path(__file__).resolve().parent.parent
NETWORK = "http://127.0.0.1:8400"
DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
TITLES = {"Auth": "Authorization", "Limit": "Limits", "Model": "Models", "Run": "Runs"}
INTRODUCTION = """\
<!-- Written by scripts/generate.py. Edit that, or deputize/settings/. -->

# Settings

A setting comes from the first of these that has it:

1. a flag, such as `--docs`;
2. a variable: `DEPUTIZE_` and the name in capitals, such as `DEPUTIZE_MODEL_URL`;
3. `deputize.yaml` in the current folder or, if there is none, in the home.

```yaml
model: llama3.2
model_url: http://localhost:11434/v1
outbound_allow: [10.0.0.0/8, agents.internal]
```

In a variable, a list is separated by commas or spaces, and a mapping is JSON. An empty variable is
ignored, and `null` unsets an optional setting that the file sets. An unknown key in the file is an
error; `deputize doctor` points out an unknown variable. A path in the file is relative to it.
"""


def card(name: str) -> dict[str, Any]:
    """As `deputize serve NAME --join NETWORK` publishes it, but unsigned."""
    service = load_service(name)
    settings = Settings.model_construct(issuer=NETWORK)
    return MessageToDict(describe(service, settings, f"http://127.0.0.1:{service.port}", None))


def settings_page() -> str:
    sections = [section(base) for base in Settings.__bases__ if base is not BaseSettings]
    return "\n".join([INTRODUCTION, *sections])


def section(model: type[BaseModel]) -> str:
    name = model.__name__.removesuffix("Settings")
    summary = (sys.modules[model.__module__].__doc__ or "").strip()
    rows = [row(key, field) for key, field in model.model_fields.items()]
    table = ["| Setting | Default | Meaning |", "|---|---|---|", *rows]
    return "\n".join([f"## {TITLES.get(name, name)}", "", summary, "", *table, ""])


def row(name: str, field: FieldInfo) -> str:
    if not field.description:
        raise SystemExit(f"The setting {name} has no description.")
    meaning = field.description
    for kind in (field.annotation, *get_args(field.annotation)):
        if get_origin(kind) is Literal:
            meaning += f" One of {', '.join(f'`{each}`' for each in get_args(kind))}."
    meaning = meaning.replace("|", "\\|")
    return f"| `{name}` | {default(field.get_default(call_default_factory=True))} | {meaning} |"


def default(value: object) -> str:
    if value in (None, (), {}):
        return ""
    if isinstance(value, tuple):
        value = " ".join(value)
    return f"`{value if isinstance(value, str | Path) else json.dumps(value)}`"


def generated() -> dict[Path, str]:
    services = entry_points(group="deputize.services").names
    documents = {f"cards/{name}.json": card(name) for name in services} | {
        "docs/schemas/agent.json": DIALECT | AgentFile.model_json_schema(),
        "docs/schemas/options.json": Options.model_json_schema(),
        "docs/schemas/plan.json": Plan.model_json_schema(),
        "docs/schemas/plan-request.json": PlanRequest.model_json_schema(),
        "docs/schemas/review-request.json": ReviewRequest.model_json_schema(),
        "docs/schemas/verdict.json": Verdict.model_json_schema(),
        "docs/schemas/progress.json": PROGRESS.json_schema(),
    }
    return {ROOT / "docs/settings.md": settings_page()} | {
        ROOT / name: json.dumps(document, indent=2, sort_keys=True, ensure_ascii=False) + "\n"
        for name, document in documents.items()
    }


if __name__ == "__main__":
    for path, text in generated().items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8")
