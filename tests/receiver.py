"""A webhook receiver on loopback."""

import base64
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

KEY = b"a secret for tests, and long enough"
SECRET = f"whsec_{base64.b64encode(KEY).decode()}"


@contextmanager
def receiver():
    """Its `statuses` are the answers to give before it settles on 200."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            status = seen.statuses.pop(0) if seen.statuses else 200
            call = SimpleNamespace(
                path=self.path, headers=self.headers, body=body, data=json.loads(body)["data"]
            )
            (seen.accepted if status == 200 else seen.refused).append(call)
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        seen = SimpleNamespace(
            url=f"http://127.0.0.1:{server.server_port}/hook", statuses=[], accepted=[], refused=[]
        )
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield seen
        server.shutdown()
