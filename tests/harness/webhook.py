"""A loopback server for admission, conversion and aggregated API calls."""

from __future__ import annotations

import itertools
import ssl
import time
from collections import Counter
from pathlib import Path

from harness.api import Object, Reply, json_reply
from harness.certs import Pair
from harness.https import HttpsServer, Request, server_context


def read_pair(directory: Path) -> Pair:
    return Pair((directory / "tls.crt").read_bytes(), (directory / "tls.key").read_bytes())


class Webhook:
    """Closes each connection, as one kept alive would hide broken trust. A `denial` refuses admissions."""

    def __init__(self) -> None:
        self.denial = ""
        self.seconds_before_handshake = 0.0
        self.calls: Counter[str] = Counter()
        self._contexts = itertools.cycle([ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)])
        self._server = HttpsServer(self._next_context, self._answer, keep_alive=False)
        self.port = self._server.port

    def __enter__(self) -> Webhook:
        return self

    def __exit__(self, *_: object) -> None:
        self._server.stop()

    def serve(self, *sources: Path | Pair) -> None:
        """Reads the certificates now, as a pod does at its start. Several take turns, like replicas."""
        pairs = [read_pair(source) if isinstance(source, Path) else source for source in sources]
        self._contexts = itertools.cycle([server_context(pair) for pair in pairs])

    def _next_context(self) -> ssl.SSLContext:
        time.sleep(self.seconds_before_handshake)
        return next(self._contexts)

    def _answer(self, request: Request) -> Reply:
        self.calls[request.path] += 1
        if request.method == "GET":
            return self._discovery(request.path)
        review = request.json()
        question = review["request"]
        verdict = (
            self._convert(question) if review["kind"] == "ConversionReview" else self._admit(request.path)
        )
        response = {"uid": question["uid"], **verdict}
        return json_reply({"apiVersion": review["apiVersion"], "kind": review["kind"], "response": response})

    def _admit(self, path: str) -> Object:
        if self.denial:
            return {"allowed": False, "status": {"code": 403, "message": self.denial}}
        return {"allowed": True, "warnings": [f"admitted by {path}"]}

    @staticmethod
    def _convert(question: Object) -> Object:
        converted = [item | {"apiVersion": question["desiredAPIVersion"]} for item in question["objects"]]
        return {"result": {"status": "Success"}, "convertedObjects": converted}

    @staticmethod
    def _discovery(path: str) -> Reply:
        if not path.startswith("/apis/"):
            return Reply(404)
        version = path.removeprefix("/apis/")
        return json_reply(
            {"apiVersion": "v1", "kind": "APIResourceList", "groupVersion": version, "resources": []}
        )
