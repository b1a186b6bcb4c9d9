"""A IIIF server on loopback, and documents for it to serve."""

import hashlib
import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


@contextmanager
def iiif_server():
    """Each of its `pages` is a document, an image's bytes, a function of the handler, or a list of those."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            site.asked.append(self.path)
            page = site.pages.get(self.path, status(404))
            if isinstance(page, list):
                page = page.pop(0) if len(page) > 1 else page[0]
            if callable(page):
                with suppress(ConnectionError):
                    page(self)
                return
            body = page if isinstance(page, bytes) else json.dumps(page).encode()
            tag = f'"{hashlib.sha256(body).hexdigest()}"'
            if self.headers["If-None-Match"] == tag:
                status(304)(self)
            else:
                site.sent.append(self.path)
                status(200, body, {"ETag": tag, "Content-Length": len(body)})(self)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        host = f"127.0.0.1:{server.server_port}"
        site = SimpleNamespace(host=host, url=f"http://{host}", pages={}, asked=[], sent=[])
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield site
        server.shutdown()


def status(code, body=b"", headers=None):
    def answer(handler):
        handler.send_response(code)
        for name, value in (headers or {}).items():
            handler.send_header(name, str(value))
        handler.end_headers()
        handler.wfile.write(body)

    return answer


def redirect(url):
    return status(302, headers={"Location": url})


def endless(handler):
    """Never silent for long, so that only a limit on the whole reply ends it."""
    status(200)(handler)
    while not threading.Event().wait(0.05):
        handler.wfile.write(b"x")


def collection(*members):
    return {"type": "Collection", "items": [{"id": member, "type": "Manifest"} for member in members]}


def manifest(*bodies, label="Prints"):
    """In version 3. A body may be just an image's address."""
    bodies = [{"id": body, "type": "Image"} if isinstance(body, str) else body for body in bodies]
    canvases = [
        {
            "type": "Canvas",
            "label": {"none": [f"p. {number}"]},
            "items": [{"type": "AnnotationPage", "items": [{"motivation": "painting", "body": body}]}],
        }
        for number, body in enumerate(bodies, 1)
    ]
    return {"type": "Manifest", "label": {"en": [label]}, "items": canvases}


def manifest_2(*resources, label="Prints"):
    canvases = [{"@type": "sc:Canvas", "images": [{"resource": resource}]} for resource in resources]
    return {
        "@type": "sc:Manifest",
        "label": [{"@language": "en", "@value": label}],
        "sequences": [{"canvases": canvases}],
    }
