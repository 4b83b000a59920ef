"""A LIMS's two doors, on loopback. Each checks what it gets with an independent library."""

import socketserver
import threading
from base64 import b64encode
from http.server import BaseHTTPRequestHandler

from hl7apy.parser import parse_message
from standardwebhooks import Webhook

from tests.servers import free_port

SECRET = "whsec_" + b64encode(bytes(range(32))).decode()


class Receiver(socketserver.ThreadingTCPServer):
    """Down until `start`. It gives each of `replies` in turn, and then accepts."""

    allow_reuse_address = daemon_threads = True

    def __init__(self, handler):
        self.port = free_port()
        self.replies, self.accepted = [], []
        self._thread = threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True)
        super().__init__(("127.0.0.1", self.port), handler, bind_and_activate=False)

    def start(self, *replies):
        self.replies = list(replies)
        self.server_bind()
        self.server_activate()
        self._thread.start()

    def reply_to(self, message, acceptance):
        if self.replies:
            return self.replies.pop(0)
        self.accepted.append(message)
        return acceptance

    def __exit__(self, *_):
        if self._thread.is_alive():
            self.shutdown()
        self.server_close()


class WebhookHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        event = Webhook(SECRET).verify(body, dict(self.headers))
        assert (self.path, self.headers["webhook-id"]) == ("/results", event["data"]["id"])
        if status := self.server.reply_to(event["data"], 204):
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    def log_message(self, *_):
        pass


class MllpHandler(socketserver.BaseRequestHandler):
    def handle(self):
        block = b""
        while not block.endswith(b"\x1c\r") and (more := self.request.recv(65536)):
            block += more
        assert block[:1] == b"\x0b"
        text = block[1:-2].decode()
        control_id = parse_message(text).msh.msh_10.value
        if reply := self.server.reply_to(text, "MSA|AA|{}"):
            head = "MSH|^~\\&|LIMS||||20270101||ACK^R01^ACK|1|P|2.5.1\r" * reply.startswith("MSA")
            self.request.sendall(f"\x0b{head}{reply.format(control_id)}\r\x1c\r".encode())
