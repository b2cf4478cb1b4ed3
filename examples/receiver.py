"""A webhook receiver that prints each event once. It needs `pip install standardwebhooks`.

CHORUS_WEBHOOK_ALLOW_PRIVATE=true chorus serve
chorus webhooks create --url http://127.0.0.1:8000    # prints the secret
CHORUS_WEBHOOK_SECRET=whsec_... python3 examples/receiver.py
"""

import argparse
import json
import os
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, HTTPServer

from standardwebhooks import Webhook, WebhookVerificationError

MOST_BYTES = 1 << 20


class Receiver(BaseHTTPRequestHandler):
    timeout = 10
    webhook: Webhook
    # A real receiver stores each id in the same transaction as the event's effect.
    seen: set[str]

    def do_POST(self) -> None:
        self.send_response(self.receive())
        self.end_headers()

    def receive(self) -> HTTPStatus:
        try:
            length = int(self.headers.get("Content-Length", 0))
            if not 0 <= length <= MOST_BYTES:
                return HTTPStatus.REQUEST_ENTITY_TOO_LARGE
            # The signature is over the bytes as they came, so verify before parsing.
            event = self.webhook.verify(self.rfile.read(length), dict(self.headers))
        except (WebhookVerificationError, ValueError):
            return HTTPStatus.BAD_REQUEST
        if self.headers["webhook-id"] not in self.seen:
            print(json.dumps(event), flush=True)
            self.seen.add(self.headers["webhook-id"])
        # A repeat gets a 2xx too, or Chorus would keep sending it.
        return HTTPStatus.NO_CONTENT


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--port", type=int, default=8000)
    options = parser.parse_args()
    Receiver.webhook = Webhook(os.environ.get("CHORUS_WEBHOOK_SECRET") or parser.error("set CHORUS_WEBHOOK_SECRET"))
    Receiver.seen = set()

    # One request at a time, so two copies of an event can't both pass as new.
    with HTTPServer(("127.0.0.1", options.port), Receiver) as server:
        print(f"Listening on http://127.0.0.1:{server.server_port}", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main()
