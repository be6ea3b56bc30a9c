"""The options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

DocsOption = Annotated[
    Path | None, typer.Option(metavar="DIR", help="A folder of documents for the worker to search.")
]
ModelOption = Annotated[
    str | None, typer.Option(metavar="M", help="provider:name. Unset means the embedded model.")
]
OutputOption = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="DIR", help="Save the task's files here.")
]
FinalJsonFlag = Annotated[bool, typer.Option("--json", help="Print only the final A2A Task.")]
DetachFlag = Annotated[
    bool, typer.Option("--detach", help="Print the task's id, and do not wait for it.")
]
