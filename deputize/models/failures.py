"""A provider's failure as one line that keeps its cause, and whether to try again."""

import os
import re
import ssl
from collections.abc import Iterator
from urllib.parse import urlsplit

from pydantic_ai import exceptions

from deputize.errors import ModelError
from deputize.models.messages import ContextError, TransientError
from deputize.models.routes import COMPATIBLE, PROVIDERS, Route

_TOO_LONG = re.compile(r"context.{0,12}(length|size|window)|prompt is too long", re.IGNORECASE)
_PASSING = (
    exceptions.ModelRateLimitError,
    exceptions.ModelUnavailableError,
    exceptions.ModelServerError,
)


def as_model_error(error: Exception, name: str, route: Route) -> ModelError:
    model, words = where(name, route), said(error, route)
    status = getattr(error, "status_code", 0)
    if status == 403:  # It may be the region, a content filter, a firewall or the key's rights.
        return ModelError(f"{model} refused the request (HTTP 403): {words}")
    if isinstance(error, exceptions.ModelAuthenticationError) or status == 401:
        # Words about the key add nothing, and may show a part of it. Others name another cause.
        cause = "" if re.search("key|token", words, re.IGNORECASE) else f" It said: {words}"
        variable = route.key_variable or "it"
        return ModelError(f"{model} refused the API key. Check {variable}.{cause}")
    if isinstance(error, exceptions.ModelConnectionError) and not status:
        return _unreachable(error, model, route)
    if isinstance(error, exceptions.ModelQuotaExceededError):
        return ModelError(f"{model} is out of quota: {words}")
    if status == 404:
        bare = route.provider == COMPATIBLE and not urlsplit(route.url).path
        hint = ", which usually ends in /v1" if bare else ""
        return ModelError(f"{model} was not found. Check its name and address{hint}: {words}")
    if status in (408, 409, 429) or status >= 500 or isinstance(error, _PASSING):
        limited = status == 429 or isinstance(error, exceptions.ModelRateLimitError)
        state = "is rate limited" if limited else "is overloaded or down"
        code = f" (HTTP {status})" if status else ""
        wait = getattr(error, "retry_after", None)
        return TransientError(f"{model} {state}{code}: {words}", wait)
    if isinstance(error, exceptions.ModelContextWindowExceededError) or _TOO_LONG.search(words):
        return ContextError(f"The request is too long for the context of {name}: {words}")
    if isinstance(error, exceptions.ModelEmptyResponseError):
        return TransientError(f"{model} gave an empty reply.", retry_after=0)
    return ModelError(f"{model} gave no usable reply: {words}")


def where(name: str, route: Route) -> str:
    known = PROVIDERS.get(route.provider)
    if not known or (route.url == known.url and not known.self_hosted):
        return f"The model {name}"
    url = urlsplit(route.url)
    return f"The model {name} at {url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}"


def said(error: BaseException, route: Route) -> str:
    """The provider's own words, on one line and without any key that they repeat."""
    text = _words(getattr(error, "body", None)) or str(error) or type(error).__name__
    if text.lstrip().startswith("<"):  # A firewall's or a gateway's page.
        text = re.sub(r"(?s)<(script|style)\b.*?</\1>|<[^<>]*>", " ", text[:20_000])
    keys = (os.environ.get(each.key_variable) for each in PROVIDERS.values())
    for secret in (route.key, *keys):
        text = text.replace(secret, "[key]") if secret and len(secret) > 7 else text
    return " ".join(text.split())[:300].rstrip(".") + "."


def _words(body: object) -> str:
    match body:
        # OpenRouter says only that the provider failed, and adds that provider's words.
        case {"message": str(message), "metadata": {"raw": raw}}:
            return f"{message}: {_words(raw)}"
        case {"error": inner} | {"message": inner} | {"detail": inner} if inner:
            return _words(inner)
        case {"choices": _}:  # What a model wrote does not belong in an error.
            return ""
    return str(body or "")


def _unreachable(error: Exception, model: str, route: Route) -> ModelError:
    causes = list(_causes(error))
    for cause in causes:
        if isinstance(cause, ssl.SSLCertVerificationError):
            reason = getattr(cause, "verify_message", cause)
            return ModelError(
                f"{model} has a certificate that is not trusted: {str(reason).rstrip('.')}. "
                "If your company signed it, set SSL_CERT_FILE to a file with its authority."
            )
        if type(cause) is ssl.SSLError:
            reason = str(getattr(cause, "reason", None) or cause).lower().replace("_", " ")
            return TransientError(f"{model} failed at TLS: {reason}. Check that it serves https.")
    root = next(each for each in reversed(causes) if str(each) or each is error)
    if isinstance(root, ConnectionError) and root.errno:
        words = f"{os.strerror(root.errno)}."
    else:
        words = said(root, route)
    if getattr(error, "phase", None) == "read":
        return TransientError(f"{model} stopped while it was answering: {words}")
    return TransientError(
        f"{model} cannot be reached: {words} Check its address and that it is up."
    )


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(20):
        if error is None:
            return
        yield error
        grouped = error.exceptions[0] if isinstance(error, BaseExceptionGroup) else None
        error = grouped or error.__cause__ or error.__context__
