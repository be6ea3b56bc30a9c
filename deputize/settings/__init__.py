"""Settings: flags first, then `DEPUTIZE_*` variables, then `deputize.yaml`."""

import os
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict, SettingsError

from deputize.errors import ConfigError, explain
from deputize.files import suggest
from deputize.settings.auth import AuthSettings
from deputize.settings.fields import UserPath
from deputize.settings.limits import LimitSettings
from deputize.settings.models import ModelSettings
from deputize.settings.remote import RemoteSettings
from deputize.settings.runs import RunSettings
from deputize.settings.service import ServiceSettings
from deputize.settings.triggers import TriggerSettings
from deputize.yaml_file import YamlFile

FILE_NAME = "deputize.yaml"


class Settings(
    ServiceSettings,
    AuthSettings,
    LimitSettings,
    ModelSettings,
    RemoteSettings,
    RunSettings,
    TriggerSettings,
    BaseSettings,
):
    """Every setting, in one flat namespace. Each base class documents one concern's."""

    model_config = SettingsConfigDict(
        env_prefix="DEPUTIZE_",
        env_ignore_empty=True,
        env_parse_none_str="null",
        frozen=True,
        coerce_numbers_to_str=True,
    )

    @classmethod
    def load(cls, **flags: Any) -> Self:
        """Read the settings. A flag that is None was not given."""
        try:
            given = EnvSettingsSource(cls)() | {k: v for k, v in flags.items() if v is not None}
        except SettingsError as error:
            raise ConfigError(f"Bad setting: {error}.") from error
        file = _find_file(given.get("home"))
        written = _read_file(file) if file else {}
        try:
            return cls(**written | given)
        except ValidationError as error:
            name = next(iter(error.errors()[0]["loc"]), None)
            if file and name in written and name not in given:
                key = name if name in file.data else str(name).replace("_", "-")
                raise file.error(f"bad setting {explain(error)}", [key]) from error
            raise ConfigError(f"Bad setting {explain(error)}.") from error


def _find_file(home: str | os.PathLike[str] | None) -> YamlFile | None:
    folders = (Path(), Path(home or Settings.model_fields["home"].default).expanduser())
    path = next((each / FILE_NAME for each in folders if (each / FILE_NAME).is_file()), None)
    return YamlFile(path) if path else None


def _read_file(file: YamlFile) -> dict[str, Any]:
    if not isinstance(file.data, dict | None):
        raise file.error("expected settings, one `name: value` a line", [])
    values = {}
    for key, value in (file.data or {}).items():
        name = str(key).replace("-", "_")
        if name not in Settings.model_fields:
            raise file.error(
                f"unknown setting {key!r}{suggest(name, Settings.model_fields)}", [key]
            )
        annotation = Settings.model_fields[name].annotation
        if isinstance(value, str) and annotation in (Path, UserPath | None):
            value = file.path.parent / Path(value).expanduser()
        if value is not None:
            values[name] = value
    return values
