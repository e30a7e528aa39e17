"""Servers on loopback for the tests of URLs."""

import contextlib
import datetime
import hashlib
import hmac
import http.client
import http.server
import os
import shutil
import socket
import ssl
import subprocess
import sys
import threading
import time
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit


class Handler(http.server.BaseHTTPRequestHandler):
    """Serves the working folder. `interfere` may answer a request itself, and then says so."""

    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def do_GET(self):
        self.server.requests.append((self.path, dict(self.headers)))
        if self.server.interfere(self):
            return
        path = Path(unquote(urlsplit(self.path).path).lstrip("/"))
        if not path.is_file():
            self.answer(404)
            return
        data = path.read_bytes()
        headers = {"ETag": f'"{path.stat().st_mtime_ns}"'}
        if "Range" not in self.headers:
            self.answer(200, data, headers)
            return
        first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
        part = data[first : last + 1]
        headers["Content-Range"] = f"bytes {first}-{first + len(part) - 1}/{len(data)}"
        self.answer(206 if part else 416, part, headers)

    def answer(self, status, body=b"", headers=None):
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | (headers or {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.server.sent.append(len(body))
        self.wfile.write(body)
        return True

    def log_message(self, *arguments):
        pass


class Server(http.server.ThreadingHTTPServer):
    request_queue_size = 64

    def handle_error(self, request, client_address):
        """ndc hangs up on what it refuses."""


@contextlib.contextmanager
def web_server(interfere=lambda request: False, certificate=None):
    with Server(("127.0.0.1", 0), Handler) as server:
        server.interfere, server.requests, server.sent = interfere, [], []
        server.url = f"http{'s' if certificate else ''}://127.0.0.1:{server.server_port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate + ".key")
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def program(name):
    return shutil.which(name, path=f"{Path(sys.executable).parent}:{os.environ['PATH']}")


def self_signed(path, address):
    command = [program("openssl"), "req", "-x509", "-newkey", "ed25519", "-nodes", "-out", path]
    command += ["-keyout", path + ".key", "-subj", "/CN=test"]
    command += ["-addext", f"subjectAltName=IP:{address}"]
    subprocess.run(command, check=True, capture_output=True)
    return path


class Minio:
    key_id, secret = "tester", "a/secret+key"

    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.host = f"127.0.0.1:{free.getsockname()[1]}"
        environment = {"MINIO_ROOT_USER": self.key_id, "MINIO_ROOT_PASSWORD": self.secret}
        environment |= {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off", "HOME": str(folder)}
        command = [program("minio"), "server", "--quiet", "--address", self.host, folder / "data"]
        self.process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)

    def make_bucket(self, name):
        """Waits until the server has started."""
        for _ in range(300):
            with contextlib.suppress(OSError, AssertionError):
                return self.put(name, b"")
            time.sleep(0.1)
        return self.put(name, b"")

    def put(self, key, body, query=""):
        """Signs the request with AWS's signature version 4."""
        now = datetime.datetime.now(datetime.UTC).strftime("%Y%m%dT%H%M%SZ")
        path, digest = "/" + quote(key), hashlib.sha256(body).hexdigest()
        headers = {"host": self.host, "x-amz-content-sha256": digest, "x-amz-date": now}
        names, scope = ";".join(headers), f"{now[:8]}/us-east-1/s3/aws4_request"
        lines = [f"{name}:{value}" for name, value in headers.items()]
        request = "\n".join(["PUT", path, query, *lines, "", names, digest]).encode()
        text = f"AWS4-HMAC-SHA256\n{now}\n{scope}\n{hashlib.sha256(request).hexdigest()}"
        signature = b"AWS4" + self.secret.encode()
        for part in [*scope.split("/"), text]:
            signature = hmac.digest(signature, part.encode(), "sha256")
        headers["authorization"] = (
            f"AWS4-HMAC-SHA256 Credential={self.key_id}/{scope}, SignedHeaders={names}, "
            f"Signature={signature.hex()}"
        )
        with contextlib.closing(http.client.HTTPConnection(self.host)) as connection:
            connection.request("PUT", path + "?" * bool(query) + query, body, headers)
            response = connection.getresponse()
            assert response.status < 300, response.read()
