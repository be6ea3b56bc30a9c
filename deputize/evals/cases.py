"""The questions to ask: one JSON object a line."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, Field, ValidationError, field_validator, model_validator

from deputize.errors import ConfigError, explain
from deputize.files import read_text, refuse_near_misses, strict_json, unfenced
from deputize.protocol import File
from deputize.schemas.base import Schema

_BETWEEN = re.compile(r"[^\s,]")


class Document(Schema):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    title: str = ""
    text: str


class Case(Schema):
    """Other keys are kept, for a checker to read."""

    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)

    question: str = Field(pattern=r"\S")
    answer: str | list[str] | None = None
    """What is expected; of a list, any one. It is never sent to the agent."""
    documents: list[Document] = []

    @model_validator(mode="before")
    @classmethod
    def _spelt_right(cls, given: Any) -> Any:
        # Another name for `answer` may be a checker's, and without a checker it is found missing.
        refuse_near_misses(given, ("question", "documents"))
        return given

    @field_validator("answer", mode="before")
    @classmethod
    def _yes_or_no(cls, given: Any) -> Any:
        return ("yes" if given else "no") if isinstance(given, bool) else given

    @field_validator("documents", mode="before")
    @classmethod
    def _bare_texts(cls, given: Any) -> Any:
        if not isinstance(given, list):
            return given or []
        return [{"text": each} if isinstance(each, str) else each for each in given]

    @property
    def expected(self) -> list[str]:
        answers = [self.answer] if isinstance(self.answer, str) else self.answer or []
        return [each for each in answers if each.strip()]

    @property
    def key(self) -> str:
        """Of what the agent is sent, so that correcting an expected answer reruns nothing."""
        sent = self.model_dump(include={"question", "documents"})
        return hashlib.sha256(json.dumps(sent, sort_keys=True).encode()).hexdigest()[:16]

    def files(self) -> list[File]:
        files = []
        for number, document in enumerate(self.documents, 1):
            title = " ".join(re.sub(r"[/\\]", " ", document.title).split())[:100]
            content = document.text.encode(errors="replace")
            files.append(File(f"{title or f'document {number}'}.txt", content, "text/plain"))
        return files


def read_cases(path: Path) -> list[Case]:
    """Objects may also span lines, or stand in one JSON array."""
    text = strict_json(unfenced(read_text(path))).rstrip()
    if text.lstrip().startswith("[") and text.endswith("]"):
        text = text.replace("[", " ", 1)[:-1]
    decoder = json.JSONDecoder()
    cases, end = [], 0
    while found := _BETWEEN.search(text, end):
        try:
            value, end = decoder.raw_decode(text, found.start())
            if not isinstance(value, dict):
                raise ValueError('expected an object such as {"question": ..., "answer": ...}')
            cases.append(Case.model_validate(value))
        except (ValueError, RecursionError) as error:
            line = text.count("\n", 0, found.start()) + 1
            raise ConfigError(f"{path}, line {line}: {_reason(error)}.") from error
    if not cases:
        raise ConfigError(f"{path} has no questions.")
    return cases


def _reason(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"not JSON ({error.msg})"
    return explain(error) if isinstance(error, ValidationError) else str(error)
