"""Clients of a stage, each signed in with its own secret."""

import httpx

from support.stage import unique
from support.wire import Rpc


class Member(Rpc):
    def __init__(self, stage, name="", **fields):
        self.stage, self.name = stage, name or f"member-{unique()}"
        self.id, self.secret = stage.keys.add_client(self.name, **fields)
        super().__init__(stage.url, token=self.sign_in().json()["access_token"])

    def sign_in(self, secret=None, **form):
        form |= {"grant_type": "client_credentials"}
        credentials = (self.id, secret or self.secret)
        url = f"{self.stage.url}/oauth/token"
        return httpx.post(url, data=form, auth=credentials, timeout=60, verify=False)

    @property
    def env(self):
        signed_in = {"DEPUTIZE_CLIENT_ID": self.id, "DEPUTIZE_CLIENT_SECRET": self.secret}
        return signed_in | {"DEPUTIZE_URL": self.stage.url}


async def read(rpc, path, **params):
    response = await rpc.http.get(path, params=params)
    assert response.status_code == 200, response.text
    return response.json()


async def usage_of(member, by="caller", *columns):
    """A client's rows of usage by their keys, each with its runs and tokens, or these columns."""
    report = await read(member.stage.rpc, "/api/usage", by=by, caller=member.name)
    columns = columns or ("runs", "tokens")
    return {row[by]: tuple(row[name] for name in columns) for row in report["usage"]}
