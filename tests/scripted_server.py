"""An OpenAI-compatible endpoint on loopback that answers, or fails, as a test tells it to."""

import json
import math
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

HANG_UP = object()
SERVED = "scripted-2026"


class Request(NamedTuple):
    body: dict
    headers: dict
    at: float
    path: str

    @property
    def user(self):
        return self.body["messages"][-1]["content"]

    @property
    def system(self):
        first = self.body["messages"][0]
        return first["content"] if first["role"] == "system" else ""


def completion(content, finish="stop", **message):
    choice = {"finish_reason": finish, "message": {"content": content, **message}}
    return 200, {"model": SERVED, "choices": [choice], "usage": {"completion_tokens": 3}}


def tool_call(name, arguments, finish="tool_calls", content=None):
    call = {"id": "call_1", "type": "function", "function": {"name": name, "arguments": arguments}}
    return completion(content, finish, tool_calls=[call])


def top_list(chances):
    """A chat reply whose first token is one of these, with these probabilities."""
    listed = [{"token": token, "logprob": math.log(p)} for token, p in chances.items()]
    status, body = completion(next(iter(chances)), "length")
    body["choices"][0]["logprobs"] = {"content": [listed[0] | {"top_logprobs": listed}]}
    return status, body


def failure(status, message, headers=None, **details):
    return status, {"error": {"message": message, **details}}, headers or {}


class ScriptedServer(ThreadingHTTPServer):
    """`script(request)` returns a reply's text, (status, body[, headers]), or HANG_UP."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
        self.script = lambda request: f"echo {request.user}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *details):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        """A client that stops waiting is no fault of the server's."""

    def asked(self, user):
        return [request for request in self.requests if request.user == user]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(body, headers, time.monotonic(), self.path)
        self.server.requests.append(request)
        answer = self.server.script(request)
        if answer is HANG_UP:
            self.close_connection = True
            return
        status, body, *extra = completion(answer) if isinstance(answer, str) else answer
        payload = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        usual = {"content-type": "application/json", "content-length": len(payload)}
        for name, value in (usual | dict(*extra)).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(payload)

    def log_message(self, *details):
        pass
