"""The import rule: services use the library, never each other, and the library uses no service."""

import ast
import sys
from collections.abc import Iterator
from importlib.util import resolve_name
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SERVICES = ("deputize.agents", "deputize.orchestrator")
SHARED_BY_AGENTS = "deputize.agents.language"
PUBLIC = ("deputize.errors", "deputize.schemas")


def within(module: str, *packages: str) -> bool:
    return any(f"{module}.".startswith(f"{package}.") for package in packages)


def imports(source: str, package: str) -> Iterator[tuple[int, str, bool]]:
    """The line, the module, and whether it is named relatively."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from ((node.lineno, alias.name, False) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            for alias in node.names:
                is_package = module in ("deputize", "deputize.agents") and any(
                    (ROOT / folder / alias.name).is_dir() for folder in (".", "agents", "deputize")
                )
                yield (
                    node.lineno,
                    f"{module}.{alias.name}" if is_package else module,
                    node.level > 0,
                )


def fault(package: str, module: str, relative: bool) -> str | None:
    if within(module, "agents", "orchestrator"):
        return "a service's folder is not a top-level package"
    if not within(package, *SERVICES):
        return "the library imports no service" if within(module, *SERVICES) else None
    is_agent = within(package, "deputize.agents")
    own = ".".join(package.split(".")[: 3 if is_agent else 2])
    if within(module, own) or (is_agent and within(module, SHARED_BY_AGENTS)):
        return None if relative else "a service imports its own modules relatively"
    if within(module, *SERVICES):
        return "services meet over A2A, and never import each other"
    if is_agent and module.startswith("deputize.") and not within(module, *PUBLIC):
        return "the built-in agents use the public API only"
    return None


def main() -> int:
    faults = []
    for folder in ("deputize", "agents", "orchestrator"):
        for path in sorted((ROOT / folder).rglob("*.py")):
            file = path.relative_to(ROOT)
            package = ".".join(file.parent.parts)
            package = package if folder == "deputize" else f"deputize.{package}"
            for line, module, relative in imports(path.read_text(), package):
                if reason := fault(package, module, relative):
                    faults.append(f"{file}:{line}: imports {module}, but {reason}")
    print("\n".join(dict.fromkeys(faults)) or "The import rule holds.")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
