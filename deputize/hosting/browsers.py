"""Keeps a web page from driving a service that its visitor can reach."""

import ipaddress
from urllib.parse import urlsplit

from deputize.auth.addresses import canonical, is_loopback
from deputize.errors import RefusedError
from deputize.settings import Settings


class AllowedSites:
    """The names that a service answers to, and the origins that it takes requests from."""

    def __init__(self, settings: Settings, url: str) -> None:
        public = urlsplit(url)
        names = (public.netloc, "localhost", *settings.allowed_hosts)
        self._names = {_name(each.rpartition("://")[2]) for each in names}
        origins = (f"{public.scheme}://{public.netloc}", *settings.allowed_origins)
        self._origins = {canonical(origin) for origin in origins}
        self._exposed = not is_loopback(settings.host)
        self._last_host: str | None = None

    def check(self, host: str | None, origin: str | None) -> None:
        if host is not None and host != self._last_host:
            if not self._answers_to(_name(host)):
                raise RefusedError(
                    "This service does not answer to that Host. Its operator can add the name "
                    "to DEPUTIZE_ALLOWED_HOSTS, or set DEPUTIZE_PUBLIC_URL.",
                    status=403,
                )
            self._last_host = host
        if origin is not None and not self._takes(origin, host):
            raise RefusedError(
                "This service takes no requests from pages of that Origin. Its operator can add "
                "it to DEPUTIZE_ALLOWED_ORIGINS.",
                status=403,
            )

    def _answers_to(self, name: str) -> bool:
        # DNS rebinding needs a name that a stranger can register. An IP address is not one, and
        # nor is a single label such as a Compose service's.
        if name in self._names or "*" in self._names:
            return True
        try:
            ipaddress.ip_address(name)
        except ValueError:
            return self._exposed and bool(name) and "." not in name
        return True

    def _takes(self, origin: str, host: str | None) -> bool:
        same = origin in (f"http://{host}", f"https://{host}")
        return same or canonical(origin) in self._origins


def _name(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""
