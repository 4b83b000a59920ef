"""A stand-in for the GDC, GEO and Xena on loopback, which fails on request."""

import hashlib
import json
import re
import threading
import time
import uuid
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

HTML = b"<html><body>Down for maintenance</body></html>"
# Fewer than the client asks for, as a service with a limit would send.
MOST_HITS = 7


class Request(NamedTuple):
    method: str
    path: str
    range: str | None
    time: float


class StandIn(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = {}
        self.catalogue = []
        self.faults = defaultdict(list)  # By path: what its next GETs or POSTs meet, in turn.
        self.requests = []
        self.closing = threading.Event()
        self.meeting = None  # A barrier that downloads must reach together.

    def add_gdc_file(self, barcode, content, *, project, sample_type, platform="27"):
        file_id = str(uuid.uuid5(uuid.NAMESPACE_OID, barcode + platform))
        portions = [{"analytes": [{"aliquots": [{"submitter_id": barcode}]}]}]
        case = {
            "submitter_id": barcode[:12],
            "project": {"project_id": project},
            "samples": [{"sample_type": sample_type, "portions": portions}],
        }
        self.catalogue.append(
            {
                "file_id": file_id,
                "file_size": len(content),
                "md5sum": hashlib.md5(content).hexdigest(),
                "access": "open",
                "data_type": "Methylation Beta Value",
                "platform": f"Illumina Human Methylation {platform}",
                "cases": [case],
            }
        )
        self.files[f"/data/{file_id}"] = content
        return f"/data/{file_id}"

    def gets(self, path):
        return [r for r in self.requests if (r.method, r.path) == ("GET", path)]

    def handle_error(self, request, client_address):
        """Clients hang up on a stall, as they should."""


def _values(node, path):
    if isinstance(node, list):
        return [value for item in node for value in _values(item, path)]
    return _values(node.get(path[0], []), path[1:]) if path else [node]


def _only(node, paths):
    if isinstance(node, list):
        return [_only(item, paths) for item in node]
    if [] in paths:
        return node
    keys = {path[0] for path in paths} & node.keys()
    return {key: _only(node[key], [p[1:] for p in paths if p[0] == key]) for key in keys}


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_HEAD(self):
        self._note()
        content = self.server.files.get(self.path)
        if content is None:
            return self._send(404, b"")
        return self._send(200, content, ETag=f'"{hashlib.sha1(content).hexdigest()}"')

    def do_POST(self):
        search = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        fault = self._note()
        if self._refuse(fault):
            return
        hits = self.server.catalogue
        for term in search["filters"]["content"]:
            field, wanted = term["content"]["field"].split("."), set(term["content"]["value"])
            hits = [hit for hit in hits if wanted & set(_values(hit, field))]
        hits = sorted(hits, key=lambda hit: hit[search["sort"].removesuffix(":asc")])
        start = search["from"] - (fault == "shifted")
        page = [] if fault == "empty" else hits[start:][: min(search["size"], MOST_HITS)]
        fields = [field.split(".") for field in search["fields"].split(",")]
        data = {"hits": _only(page, fields), "pagination": {"total": len(hits)}}
        self._send(200, json.dumps({"data": data}).encode(), "application/json", fault)

    def do_GET(self):
        fault = self._note()
        if self._refuse(fault):
            return None
        if self.server.meeting:
            self.server.meeting.wait(10)
        inside = [p.removeprefix(self.path) for p in self.server.files if p.startswith(self.path)]
        if self.path.endswith("/") and inside:
            links = "".join(f'<a href="{name}">{name}</a>\n' for name in ["/geo/", *inside])
            return self._send(200, f"<html><pre>{links}</pre></html>".encode(), "text/html")
        content = self.server.files.get(self.path)
        if content is None:
            return self._send(404, b"")
        if fault == "corrupt":
            middle = len(content) // 2
            content = content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]
        span = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        if span and fault != "ignore range":
            status = 200 if fault == "range as 200" else 206
            return self._send(status, content[int(span[1]) : int(span[2]) + 1], fault=fault)
        return self._send(200, content, fault=fault)

    def _note(self):
        request = Request(self.command, self.path, self.headers.get("Range"), time.monotonic())
        self.server.requests.append(request)
        faults = self.server.faults[self.path]
        return faults.pop(0) if faults and self.command != "HEAD" else None

    def _refuse(self, fault):
        if fault in ("429", "503"):
            self._send(int(fault), b"", **{"Retry-After": "0"})
        elif fault == "429, wait":
            self._send(429, b"", **{"Retry-After": "1"})
        elif fault == "html":
            self._send(200, HTML, "text/html")
        elif fault == "html as data":
            self._send(200, HTML)
        else:
            return fault == "hang up"
        return True

    def _send(self, status, body, kind="application/octet-stream", fault=None, **headers):
        self.send_response(status)
        headers["Content-Type"] = kind
        if fault != "cut, no length":
            headers["Content-Length"] = str(len(body))
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            is_cut = fault in ("cut", "cut, no length", "stall")
            self.wfile.write(body[: len(body) // 3] if is_cut else body)
        if fault == "stall":
            self.server.closing.wait(30)
