"""What `deputize serve TARGET` names: a built-in service, a file, or `module:attr`."""

import importlib
import inspect
import sys
import traceback
from collections.abc import Callable
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from deputize.errors import ConfigError, DeputizeError
from deputize.files import suggest
from deputize.hosting import Service
from deputize.remote.cards import read_own_card
from deputize.yaml_file import YamlFile

_FILES = (".yaml", ".yml", ".json")
_OLDER_SDK = (
    ". If it was written for a2a-sdk 0.3, run it by itself and give `deputize agents add` its URL."
)


def load_service(target: str, card: Path | None = None) -> Service:
    from deputize.agent import Agent

    found = _adapted(_find(target), target)
    if callable(found) and not isinstance(found, Agent) and not _is_executor(found):
        found = _adapted(_call_factory(found, target), target)
    if _is_executor(found):
        return _executor_service(found, target, card)
    if isinstance(found, Agent):
        found = found._service()
    if not isinstance(found, Service):
        raise ConfigError(
            f"{target} is a {type(found).__name__}, not a deputize.Agent or an AgentExecutor. "
            "Nor is it a compiled LangGraph graph, or an agent of ADK, the OpenAI Agents SDK or "
            "pydantic-ai."
        )
    if card is not None:
        raise ConfigError(f"--card is for an AgentExecutor; {target} makes its own card.")
    return found


def _find(target: str) -> object:
    built_in = entry_points(group="deputize.services")
    if target in built_in.names:
        return built_in[target].load()
    if target.lower().endswith(_FILES):
        return _load_file(Path(target))
    module, colon, attribute = target.rpartition(":")
    if not (colon and module and all(name.isidentifier() for name in attribute.split("."))):
        raise ConfigError(
            f"Cannot serve {target!r}{suggest(target, built_in.names)}. Give a YAML file, "
            f"module:attr, file.py:attr, or one of {', '.join(sorted(built_in.names))}."
        )
    return _import(module, attribute)


def _adapted(found: object, target: str) -> object:
    """Another framework's agent as one of ours. Anything else is returned as it is."""
    from deputize.adapters import adapt
    from deputize.agent import Agent

    path, _, attribute = target.rpartition(":")
    module = sys.modules.get(_module_name(path))
    if module is None or isinstance(found, Agent | Service):
        return found
    return adapt(found, module, attribute) or found


def _module_name(module: str) -> str:
    return Path(module).stem if module.endswith(".py") or "/" in module else module


def _load_file(path: Path) -> object:
    data = YamlFile(path).data
    if isinstance(data, dict) and data.keys() & {"steps", "plan"}:
        # Workflows are the orchestrator's, and the library does not import services.
        [workflow] = entry_points(group="deputize.files", name="workflow")
        return workflow.load()(path)
    from deputize.agent_file import load_agent

    return load_agent(path)


def _import(module: str, attribute: str) -> object:
    folder = Path.cwd()
    # Also for a file in a package, which imports its siblings by their full names.
    sys.path.insert(0, str(folder))
    if (name := _module_name(module)) != module:
        folder, module = Path(module).absolute().parent, name
        sys.path.insert(0, str(folder))
    try:
        found: object = importlib.import_module(module)
    except DeputizeError:
        raise
    except ModuleNotFoundError as error:
        if error.name and f"{module}.".startswith(f"{error.name}."):
            raise ConfigError(f"There is no module {module!r} in {folder}.") from None
        hint = _OLDER_SDK if (error.name or "").startswith("a2a.") else "."
        raise ConfigError(f"{module} needs {error.name!r}, which is not installed{hint}") from None
    except (Exception, SystemExit) as error:
        older = isinstance(error, ImportError) and (error.name or "").partition(".")[0] == "a2a"
        hint = _OLDER_SDK if older else ""
        raise ConfigError(f"Importing {module} failed: {_one_line(error)}{hint}") from error
    for name in attribute.split("."):
        if not hasattr(found, name):
            raise ConfigError(f"{module} has no {name!r}{suggest(name, dir(found))}.")
        found = getattr(found, name)
    return found


def _call_factory(factory: Callable[..., object], target: str) -> object:
    if inspect.iscoroutinefunction(factory):
        raise ConfigError(
            f"{target} is a plain function. Put @deputize.Agent above it, or if it builds an "
            "agent or an executor, make it synchronous."
        )
    try:
        inspect.signature(factory).bind()
    except TypeError as error:
        raise ConfigError(
            f"{target} is {error}. Name an instance, or a function of no arguments that makes one."
        ) from None
    except ValueError:
        pass  # A built-in has no signature to check.
    try:
        return factory()
    except DeputizeError:
        raise
    except (Exception, SystemExit) as error:
        raise ConfigError(f"Calling {target} failed: {_one_line(error)}") from error


def _one_line(error: BaseException) -> str:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = "" if isinstance(error, SyntaxError) else f" ({frame.filename}, line {frame.lineno})"
    return f"{type(error).__name__}: {' '.join(str(error).split())}{place}"


def _is_executor(found: object) -> bool:
    return not isinstance(found, type) and hasattr(found, "execute") and hasattr(found, "cancel")


def _executor_service(executor: Any, target: str, card: Path | None) -> Service:
    from deputize.runtime import ExecutorDriver

    if card is None:
        raise ConfigError(f"{target} is an AgentExecutor, which needs its card: --card FILE.")
    own = read_own_card(card)
    return Service(name=own.name, card=own, driver=ExecutorDriver(executor))
