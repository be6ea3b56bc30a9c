"""From a route to pydantic-ai's model, with the provider's own profile."""

import re
from typing import Any

from pydantic_ai.exceptions import UserError
from pydantic_ai.models import Model, infer_model
from pydantic_ai.providers import infer_provider_class

from deputize.errors import ConfigError
from deputize.models.routes import COMPATIBLE, PROVIDERS, Route, needs_extra, require_key
from deputize.remote.proxy import proxy_options
from deputize.settings import Settings


def connect(name: str, route: Route, settings: Settings) -> Model:
    known = PROVIDERS.get(route.provider)
    try:
        model = _known(route, settings) if known else infer_model(f"{route.provider}:{route.model}")
    except ImportError as error:
        raise ConfigError(needs_extra(name, route)) from error
    except (UserError, ValueError) as error:
        require_key(name, route)
        if needed := re.search(r"`(\w+_API_KEY)`", str(error)):
            raise ConfigError(f"The model {name} needs a key: set {needed[1]}.") from error
        said = " ".join(str(error).split())[:200].rstrip(".")
        if not known and said.startswith("Unknown"):  # Ollama's own names have a colon too.
            said = f"there is no provider {route.provider}. For Ollama's, write ollama:{name}"
        raise ConfigError(f"Cannot use the model {name}: {said}.") from error
    # OpenAI's SDK makes up a key, and would send the request with it.
    require_key(name, route)
    # Retries are ours, so that they are the same for every provider and are not multiplied.
    client: Any = getattr(model, "client", None)
    if hasattr(client, "max_retries"):
        client.max_retries = 0
    return model


def _known(route: Route, settings: Settings) -> Model:
    from deputize.models.http import ProviderClient

    http = ProviderClient(**proxy_options(settings, route.url))
    options: dict[str, Any] = {"api_key": route.key, "http_client": http}
    if route.provider == "azure":
        options |= {"azure_endpoint": route.url, "api_version": route.api_version}
    else:
        options["base_url"] = route.url
    kind = "openai" if route.provider == COMPATIBLE else route.provider
    provider = infer_provider_class(kind)(**options)
    if not route.self_hosted:
        return infer_model(f"{kind}:{route.model}", lambda _: provider)
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile

    profile = OpenAIModelProfile(
        supports_json_schema_output=True,
        supports_thinking=True,  # Or the effort that an agent asks for would be dropped unsaid.
        # pydantic-ai would pass off thinking that was cut short as the reply. We cut it ourselves.
        thinking_tags=("<\0think>", "<\0/think>"),
        openai_supports_strict_tool_definition=False,
        openai_chat_supports_max_completion_tokens=False,
    )
    return OpenAIChatModel(route.model, provider=provider, profile=profile)
