"""Where a service listens and what it keeps."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field, SecretStr

from deputize.settings.fields import Url, UserPath, check_url
from deputize.standard_webhooks import key_of


def _check_webhook(url: SecretStr) -> SecretStr:
    check_url(url.get_secret_value())
    return SecretStr(url.get_secret_value().strip())


def _check_secret(secret: SecretStr) -> SecretStr:
    key_of(secret.get_secret_value())
    return secret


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
        False,
        description="After a crash, run an a2a-sdk executor's task again, or another "
        "framework's unfinished tool call, without asking.",
    )
    approval_webhook: Annotated[SecretStr, AfterValidator(_check_webhook)] | None = Field(
        None, description="An address that is told of each approval that waits for a role."
    )
    approval_webhook_secret: Annotated[SecretStr, AfterValidator(_check_secret)] | None = Field(
        None, description="Signs those requests, as Standard Webhooks does: `whsec_` and base64."
    )
    log_level: Literal["debug", "info", "warning", "error"] = Field(
        "info", description="The least severe messages that a service logs."
    )
    log_format: Literal["text", "json"] = Field("text", description="The form of a log's lines.")
    record_content: bool = Field(
        False, description="Put prompts, answers and errors' messages in traces and logs."
    )
