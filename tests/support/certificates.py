"""A private certificate authority."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from support.server import Server

NEW_KEY = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]


@dataclass
class Identity:
    certificate: Path
    key: Path


class Authority:
    """Keeps its files in `directory`, which it creates. `certificate` is the one to trust."""

    def __init__(self, directory: Path) -> None:
        directory.mkdir()
        self._directory = directory
        self._own = self._create(directory.name)
        self.certificate = self._own.certificate

    def issue(self, name: str, *alternatives: str) -> Identity:
        """`alternatives` are such as "DNS:localhost" and "IP:127.0.0.1"."""
        options = ["-CA", str(self._own.certificate), "-CAkey", str(self._own.key)]
        options += ["-addext", "basicConstraints=critical,CA:FALSE"]
        if alternatives:
            options += ["-addext", f"subjectAltName={','.join(alternatives)}"]
        return self._create(name, *options)

    def equip(self, server: Server, *alternatives: str) -> tuple[str, str, str]:
        """Gives a server its own copies of a new certificate, its key, and the authority's."""
        identity = self.issue(f"{server.name}-{server.port}", *alternatives)
        return (
            str(server.write("server.crt", identity.certificate.read_text())),
            str(server.write("server.key", identity.key.read_text())),
            str(server.write("ca.crt", self.certificate.read_text())),
        )

    def _create(self, name: str, *options: str) -> Identity:
        made = Identity(self._directory / f"{name}.crt", self._directory / f"{name}.key")
        command = ["openssl", "req", "-x509", *NEW_KEY, "-days", "2", "-subj", f"/CN={name}"]
        command += ["-out", str(made.certificate), "-keyout", str(made.key), *options]
        subprocess.run(command, check=True, capture_output=True)
        return made
