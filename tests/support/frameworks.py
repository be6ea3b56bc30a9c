"""An environment for each agent framework: what `pip install 'deputize[EXTRA]'` gives a user."""

import sysconfig
import tomllib
from contextlib import suppress
from pathlib import Path

from support.peers import python_env

ROOT = Path(__file__).parents[2]

# The versions that constraints.txt lacks, or that the framework needs in place of its own.
PINS = {
    "adk": """google-adk==2.17.1 graphviz==0.21 opentelemetry-api==1.45.2 opentelemetry-sdk==1.45.2
        opentelemetry-semantic-conventions==0.66b2 watchdog==7.1.1 websockets==15.0.1""",
    "langgraph": """jsonpatch==1.49 jsonpointer==3.13 langchain-core==1.9.7
        langchain-protocol==0.0.22 langgraph==1.3.6 langgraph-checkpoint==4.4.2
        langgraph-prebuilt==1.2.0 langgraph-sdk==0.4.17 langsmith==0.18.3 meteorjson==3.13.0
        ormsgpack==1.13.1 requests-toolbelt==1.0.0 uuid-utils==1.3.0 xxhash==4.1.0
        zstandard==0.26.0""",
    "openai-agents": "openai-agents==0.30.0",
    "pydantic-ai": "",
}
# ADK's own A2A server is a peer in other tests.
_ALSO = {"adk": ["google-adk[a2a]"]}

NO_TELEMETRY = {
    "LANGCHAIN_TRACING_V2": "false",
    "LANGSMITH_TRACING": "false",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "OTEL_SDK_DISABLED": "true",
    "PYDANTIC_AI_NO_BANNER": "1",
    "PYDANTIC_AI_NO_VERSION_CHECK": "1",
    # Should anything call out all the same, it meets a closed port on this machine.
    "GOOGLE_GEMINI_BASE_URL": "http://127.0.0.1:9",
    "LANGSMITH_ENDPOINT": "http://127.0.0.1:9",
    "OPENAI_BASE_URL": "http://127.0.0.1:9",
}


def framework_python(name):
    """The interpreter of an environment that has this checkout and one of the `PINS`' keys."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extra = project["optional-dependencies"].get(name, [])
    lines = [*(ROOT / "constraints.txt").read_text().splitlines(), *PINS[name].split()]
    pins = {line.partition("==")[0]: line for line in lines if "==" in line}
    requirements = [*project["dependencies"], *extra, *_ALSO.get(name, [])]
    folder = python_env(name, requirements, list(pins.values()))
    _link_checkout(folder.parent)
    return folder / "python"


def _link_checkout(environment):
    """Share the editable install that runs the tests, which saves building it again."""
    [packages] = environment.glob("lib/python3.*/site-packages")
    for path in Path(sysconfig.get_path("purelib")).glob("*deputize*"):
        with suppress(FileExistsError):
            (packages / path.name).symlink_to(path)
