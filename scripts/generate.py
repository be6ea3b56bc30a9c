"""Write the files that follow from the code: the built-in services' cards and the JSON Schemas.

.venv/bin/python scripts/generate.py
"""

import json
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from google.protobuf.json_format import MessageToDict

from deputize.hosting.card import describe
from deputize.hosting.targets import load_service
from deputize.orchestrator.runs.brief import Options
from deputize.schemas.plan import Plan
from deputize.schemas.planning import PlanRequest
from deputize.schemas.progress import PROGRESS
from deputize.schemas.review import ReviewRequest, Verdict
from deputize.settings import Settings

ROOT = Path(__file__).resolve().parent.parent
NETWORK = "http://127.0.0.1:8400"


def card(name: str) -> dict[str, Any]:
    """As `deputize serve NAME --join NETWORK` publishes it, but unsigned."""
    service = load_service(name)
    settings = Settings.model_construct(issuer=NETWORK)
    return MessageToDict(describe(service, settings, f"http://127.0.0.1:{service.port}", None))


def generated() -> dict[Path, str]:
    services = entry_points(group="deputize.services").names
    documents = {f"cards/{name}.json": card(name) for name in services} | {
        "docs/schemas/options.json": Options.model_json_schema(),
        "docs/schemas/plan.json": Plan.model_json_schema(),
        "docs/schemas/plan-request.json": PlanRequest.model_json_schema(),
        "docs/schemas/review-request.json": ReviewRequest.model_json_schema(),
        "docs/schemas/verdict.json": Verdict.model_json_schema(),
        "docs/schemas/progress.json": PROGRESS.json_schema(),
    }
    return {
        ROOT / name: json.dumps(document, indent=2, sort_keys=True, ensure_ascii=False) + "\n"
        for name, document in documents.items()
    }


if __name__ == "__main__":
    for path, text in generated().items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
