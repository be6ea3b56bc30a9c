"""Where a service listens and what it keeps."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, SecretStr

from deputize.settings.fields import Url, UserPath


class ServiceSettings(BaseModel):
    home: UserPath = Field(Path("~/.deputize"), description="Holds databases and keys.")
    url: Url | None = Field(None, description="The network that commands use.")
    host: str = Field("127.0.0.1", description="The address that a service binds.")
    port: int | None = Field(None, ge=0, le=65535, description="The port that a service binds.")
    listen_fd: int | None = Field(None, ge=0, description="An inherited socket to serve instead.")
    grpc_port: int | None = Field(None, ge=0, le=65535, description="Also serve gRPC, here.")
    public_url: Url | None = Field(None, description="The address that callers reach it at.")
    extended_card: UserPath | None = Field(
        None, description="A card whose skills only callers with a token are shown."
    )
    database_url: SecretStr | None = Field(None, description="PostgreSQL, in place of SQLite.")
    retention_days: float = Field(
        0, ge=0, description="Delete a task this long after it ended. 0 keeps every task."
    )
    drain_seconds: float = Field(3, ge=0, description="How long SIGTERM waits for running tasks.")
    safe_to_rerun: bool = Field(
        False, description="Run an a2a-sdk executor's task again after a crash, not fail it."
    )
    log_level: Literal["debug", "info", "warning", "error"] = Field(
        "info", description="The least severe messages that a service logs."
    )
    log_format: Literal["text", "json"] = Field("text", description="The form of a log's lines.")
    record_content: bool = Field(
        False, description="Put prompts, answers and errors' messages in traces and logs."
    )
