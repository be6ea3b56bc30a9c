"""Post a file of tickets as a help desk would, signed as Standard Webhooks says.

python send.py hook.json tickets.json
"""

import base64
import hashlib
import hmac
import json
import sys
import time
from pathlib import Path

import httpx


def send(url: str, secret: str, body: bytes) -> httpx.Response:
    # The id comes from the body, so the same tickets start no second run.
    delivery, now = hashlib.sha256(body).hexdigest(), str(int(time.time()))
    key = base64.b64decode(secret.removeprefix("whsec_"))
    signature = hmac.digest(key, f"{delivery}.{now}.".encode() + body, "sha256")
    headers = {
        "content-type": "application/json",
        "webhook-id": delivery,
        "webhook-timestamp": now,
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }
    return httpx.post(url, content=body, headers=headers, timeout=60, trust_env=False)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    hook = json.loads(Path(sys.argv[1]).read_bytes())
    response = send(hook["url"], hook["secret"], Path(sys.argv[2]).read_bytes())
    if not response.is_success:
        sys.exit(f"{response.status_code}: {response.text}")
    print(response.json()["task"])
