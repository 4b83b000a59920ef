"""Requests to a test's own server, byte by byte."""

import socket
from contextlib import contextmanager
from http.client import parse_headers


def head(server, length, *headers):
    lines = ["POST /v1/profiles HTTP/1.1", "Host: localhost", f"Authorization: Bearer {server.key}"]
    return "\r\n".join([*lines, f"Content-Length: {length}", *headers, "", ""]).encode()


@contextmanager
def connected(server):
    """Gives a function that sends bytes, and one that reads a status and a body."""

    def answer():
        status = int(answers.readline().split()[1])
        return status, answers.read(int(parse_headers(answers).get("content-length", 0))).decode()

    with (
        socket.create_connection(("127.0.0.1", server.port), timeout=60) as connection,
        connection.makefile("rb") as answers,
    ):
        yield connection.sendall, answer


@contextmanager
def half_sent(server, length, start=b"cg"):
    """A request whose body has begun. The function that it gives reads the answer."""
    with connected(server) as (send, answer):
        send(head(server, length) + start)
        yield lambda rest=b"": send(rest) or answer()
