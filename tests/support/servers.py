"""A loopback server for testing wire formats."""

import json
import socket
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl


@dataclass
class Request:
    path: str
    headers: dict
    body: dict


class Server:
    """`respond` maps a Request to JSON or bytes, or to (status, body) and perhaps headers."""

    def __init__(self, respond):
        self.requests = []
        requests = self.requests

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                headers = {name.lower(): value for name, value in self.headers.items()}
                is_form = "urlencoded" in headers.get("content-type", "")
                fields = dict(parse_qsl(body.decode())) if is_form else json.loads(body or "{}")
                requests.append(request := Request(self.path, headers, fields))
                reply = respond(request)
                status, reply, *more = reply if isinstance(reply, tuple) else (200, reply)
                sent = {"Content-Type": "application/json", **(more[0] if more else {})}
                data = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
                with suppress(OSError):  # the client may have timed out
                    self.send_response(status)
                    for name, value in sent.items():
                        self.send_header(name, value)
                    self.send_header("Content-Length", str(len(data)))
                    self.end_headers()
                    self.wfile.write(data)

            do_GET = do_HEAD = do_CONNECT = do_POST

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()


@contextmanager
def running(app):
    """Serves an ASGI app on a free loopback port."""
    import uvicorn

    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=2))
    thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
    thread.start()
    try:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
    finally:
        server.should_exit = True
        thread.join()
