"""A SeaweedFS of a tool's own on loopback, and requests to its S3 that are signed in advance."""

import hashlib
import hmac
import json
import os
import socket
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

from transfer import blobs, timed

SERVICES = ["master", "volume", "filer", "s3"]


class Seaweed:
    def __init__(self, folder: Path) -> None:
        home = folder / "seaweed"
        home.mkdir()
        self.key, self.secret = os.urandom(8).hex(), os.urandom(16).hex()
        user = {"name": "relay", "credentials": [{"accessKey": self.key, "secretKey": self.secret}]}
        (home / "keys.json").write_text(json.dumps({"identities": [user | {"actions": ["Admin"]}]}))
        with ExitStack() as held:
            ports = {
                f"{service}.{kind}": held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
                for service in SERVICES for kind in ("port", "port.grpc")
            }
        self.port = ports["s3.port"]
        self.options = ["--blobs", "s3://notes/relay", "--s3-endpoint", f"http://127.0.0.1:{self.port}"]
        self.environment = {"AWS_ACCESS_KEY_ID": self.key, "AWS_SECRET_ACCESS_KEY": self.secret}
        settings = ports | {
            "dir": home, "ip": "127.0.0.1", "ip.bind": "127.0.0.1", "master.telemetry": "false",
            "master.volumeSizeLimitMB": 1024, "volume.max": 40, "filer.localSocket": home / "filer.sock",
            "s3": "true", "s3.localSocket": home / "s3.sock", "s3.port.iceberg": 0, "s3.config": home / "keys.json",
        }
        with (home / "log").open("w") as log:
            self.process = subprocess.Popen(
                ["weed", "-logtostderr", "server", *(f"-{name}={value}" for name, value in settings.items())],
                stdout=log, stderr=log)

    def __enter__(self) -> "Seaweed":
        for path, body in [("/notes", b""), ("/notes/ready", bytes(100_000))]:
            for _ in range(300):
                try:
                    timed(self.connect, [self.put(path, body)])
                    break
                except (OSError, RuntimeError):
                    time.sleep(0.2)
            else:
                self.__exit__()
                raise RuntimeError("SeaweedFS did not start in 60 s")
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()

    def connect(self) -> socket.socket:
        return socket.create_connection(("127.0.0.1", self.port), timeout=60)

    def put(self, path: str, body: bytes | memoryview) -> list:
        moment, digest = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime()), hashlib.sha256(body).hexdigest()
        fields = {"host": f"127.0.0.1:{self.port}", "x-amz-content-sha256": digest, "x-amz-date": moment}
        lines, names = [f"{name}:{value}" for name, value in fields.items()], ";".join(fields)
        canonical = hashlib.sha256("\n".join(["PUT", path, "", *lines, "", names, digest]).encode()).hexdigest()
        scope, key = f"{moment[:8]}/us-east-1/s3/aws4_request", b"AWS4" + self.secret.encode()
        for part in [*scope.split("/"), f"AWS4-HMAC-SHA256\n{moment}\n{scope}\n{canonical}"]:
            key = hmac.digest(key, part.encode(), "sha256")
        proof = f"AWS4-HMAC-SHA256 Credential={self.key}/{scope}, SignedHeaders={names}, Signature={key.hex()}"
        head = [f"PUT {path} HTTP/1.1", *lines, "Authorization: " + proof, "Content-Type: application/octet-stream"]
        return ["\r\n".join([*head, f"Content-Length: {len(body)}", "", ""]).encode(), body]

    def direct_seconds(self, folder: str) -> float:
        """The time to put the blobs that `measure_transfer` uploads, as many at once."""
        puts = [self.put(f"/notes/{folder}/{index}", blob) for index, blob in enumerate(blobs())]
        return timed(self.connect, puts)[0]
