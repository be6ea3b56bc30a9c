"""The web console: a static page, and the few routes that sign it in.

Once it has a token, the page is an ordinary client of A2A and `/api`.
"""

from deputize.hosting import WebHost, open_path

from ..issuer import Issuer
from .page import page_routes
from .sign_in import sign_in_routes

__all__ = ["open_console"]


def open_console(host: WebHost, issuer: Issuer) -> None:
    host.app.include_router(page_routes())
    host.app.include_router(sign_in_routes(host, issuer))
    open_path(host.app, "/console")
