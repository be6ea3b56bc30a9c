"""Which provider a model's name and address mean, and with which key. This imports no SDK."""

import os
import re
from dataclasses import dataclass, field
from importlib.util import find_spec
from urllib.parse import parse_qs, urlsplit

from deputize.errors import ConfigError
from deputize.settings import Settings

COMPATIBLE = "compatible"
"""A server that speaks OpenAI's chat API, and of which nothing more is known."""
_ALIASES = {"gemini": "google", "google-gla": "google"}
_OLLAMA_PORT = 11434


@dataclass(frozen=True)
class Provider:
    key_variable: str
    url_variable: str = ""
    url: str = ""
    hosts: str = ""
    """A pattern for the hosts by which it is known in `model_url`."""
    extra: str = "openai"
    sdk: str = "openai"
    """The module that its extra installs."""
    self_hosted: bool = False


PROVIDERS = {
    COMPATIBLE: Provider("DEPUTIZE_MODEL_KEY", self_hosted=True),
    "openai": Provider(
        "OPENAI_API_KEY", "OPENAI_BASE_URL", "https://api.openai.com/v1", r"api\.openai\.com"
    ),
    "anthropic": Provider(
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_BASE_URL",
        "https://api.anthropic.com",
        extra="anthropic",
        sdk="anthropic",
    ),
    "google": Provider(
        "GOOGLE_API_KEY",
        "GOOGLE_GEMINI_BASE_URL",
        "https://generativelanguage.googleapis.com",
        extra="google",
        sdk="google.genai",
    ),
    "openrouter": Provider(
        "OPENROUTER_API_KEY", "", "https://openrouter.ai/api/v1", r"(.+\.)?openrouter\.ai"
    ),
    "deepseek": Provider("DEEPSEEK_API_KEY", "", "https://api.deepseek.com", r"api\.deepseek\.com"),
    "azure": Provider(
        "AZURE_OPENAI_API_KEY",
        "AZURE_OPENAI_ENDPOINT",
        hosts=r".+\.(openai|cognitiveservices|services\.ai)\.azure\.(com|us|cn)",
    ),
    "ollama": Provider(
        "OLLAMA_API_KEY",
        "OLLAMA_BASE_URL",
        f"http://127.0.0.1:{_OLLAMA_PORT}/v1",
        r"ollama\.com",
        self_hosted=True,
    ),
    "vllm": Provider("VLLM_API_KEY", "VLLM_BASE_URL", self_hosted=True),
}
# Before a colon, any other word may be a model's own name, as in Ollama's `mistral:7b`.
_NAMED_AT_ANY_ADDRESS = ("openrouter", "deepseek", "azure", "ollama", "vllm")


@dataclass(frozen=True)
class Route:
    provider: str
    model: str
    """Its name at the provider."""
    url: str = ""
    key: str | None = field(default=None, repr=False)
    """None leaves it to the provider's own variables."""
    key_variable: str = ""
    api_version: str | None = None

    @property
    def self_hosted(self) -> bool:
        return self.provider in PROVIDERS and PROVIDERS[self.provider].self_hosted


def route_of(name: str, settings: Settings) -> Route:
    prefix, _, model = name.partition(":")
    provider, key = _ALIASES.get(prefix, prefix), None
    if url := settings.model_url:
        owner = _owner(url)
        if not (model and (provider == owner or provider in _NAMED_AT_ANY_ADDRESS)):
            provider, model = owner or COMPATIBLE, name
        if provider == COMPATIBLE and urlsplit(url).port == _OLLAMA_PORT:
            provider = "ollama"
        if settings.model_key:
            key = settings.model_key.get_secret_value()
        elif provider != owner:
            key = "none"  # A provider's secret is never sent to another server.
    if (known := PROVIDERS.get(provider)) is None:
        return Route(provider, model)
    url = (url or os.environ.get(known.url_variable) or known.url).rstrip("/")
    variable = known.key_variable if key is None else "DEPUTIZE_MODEL_KEY"
    if provider == "azure" and url:
        url, deployment, version = _azure(url)
        return Route(provider, deployment or model, url, key, variable, version)
    url = url.removesuffix("/chat/completions")
    if provider == "ollama":
        url = re.sub(r"(/api|/v1)?$", "", url, count=1) + "/v1"
    elif url and not urlsplit(url).path and _owner(url) == provider:
        url += urlsplit(known.url).path
    return Route(provider, model, url, key, variable)


def require_key(name: str, route: Route) -> None:
    """Refuse a provider of which the environment says nothing."""
    if variable := _missing_variable(route):
        what = "a key" if variable.endswith("_KEY") else "an address"
        raise ConfigError(f"The model {name} needs {what}: set {variable}.")


def lacks_extra(route: Route) -> bool:
    """Whether a provider's SDK is known to be missing."""
    return route.provider in PROVIDERS and find_spec(PROVIDERS[route.provider].sdk) is None


def needs_extra(name: str, route: Route) -> str:
    known = PROVIDERS.get(route.provider)
    extra = f"deputize[{known.extra}]" if known else f"pydantic-ai-slim[{route.provider}]"
    return f"The model {name} needs an extra: pip install '{extra}'."


def _missing_variable(route: Route) -> str | None:
    """The variable that a hosted provider needs, if the environment says nothing of it."""
    if (known := PROVIDERS.get(route.provider)) is None:
        return None
    if not route.url:
        return known.url_variable
    # Each SDK has other ways to sign in, such as ANTHROPIC_AUTH_TOKEN.
    names = [route.provider, *(a for a, name in _ALIASES.items() if name == route.provider)]
    prefixes = tuple(f"{name.upper()}_" for name in names)
    signed_in = any(value for name, value in os.environ.items() if name.startswith(prefixes))
    return None if signed_in or route.key or known.self_hosted else known.key_variable


def _owner(url: str) -> str | None:
    host = urlsplit(url).hostname or ""
    return next((name for name, each in PROVIDERS.items() if re.fullmatch(each.hosts, host)), None)


def _azure(url: str) -> tuple[str, str | None, str | None]:
    """The endpoint, deployment and API version, from any address that Azure's portal shows."""
    address = urlsplit(url)
    before, found, after = address.path.partition("/openai")
    root = f"{address.scheme}://{address.netloc}{before}"
    if after.startswith("/v1") or (not found and before.endswith("/v1")):
        return f"{root}/openai/v1" if found else root, None, None
    deployment = re.match(r"/deployments/([^/]+)", after)
    given = parse_qs(address.query).get("api-version", [os.environ.get("OPENAI_API_VERSION")])[0]
    # Only the older API takes a version, and it demands one.
    return root if given else f"{root}/openai/v1", deployment and deployment[1], given or None
