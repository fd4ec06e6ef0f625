"""Starting the server on a folder: its address, password and certificate."""

import logging
import os
import secrets
import signal
import socket
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from ipaddress import ip_address
from pathlib import Path

from gridvitals.server import DATABASE, USER
from gridvitals.server.builds import Builds
from gridvitals.server.catalog.catalog import Catalog
from gridvitals.server.listener import Server
from gridvitals.server.memory import hold_ceiling
from gridvitals.server.protocol.login import Login, Tls
from warehouse.errors import UserError
from warehouse.settings import read_settings
from warehouse.settings.serve import ServeSettings
from warehouse.storage.folder import Folder


def run(root: Path, *, host: str | None, port: int | None) -> None:
    """Serve until interrupted or terminated."""
    folder = Folder(root)
    given = {
        name: value for name, value in {"host": host, "port": port}.items() if value is not None
    }
    settings = read_settings(folder.settings).serve.model_copy(update=given)
    logging.basicConfig(format="%(asctime)s %(message)s")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    chosen = os.environ.get("GRIDVITALS_PASSWORD")
    with suppress(KeyboardInterrupt), opened(folder, settings, chosen) as (server, greeting):
        print(greeting, flush=True)
        server.run(lambda: hold_ceiling(settings.memory_limit))


@contextmanager
def opened(
    folder: Folder, settings: ServeSettings, password: str | None
) -> Iterator[tuple[Server, str]]:
    """A server that is ready to run, and what to tell the user about it."""
    tls = _tls(folder, settings)
    if settings.postgres_bin:
        settings = settings.model_copy(update={"postgres_bin": folder.root / settings.postgres_bin})
    with (
        _bind(settings, tls) as listener,
        closing(Builds(folder, settings)) as builds,
        closing(Catalog(settings)) as catalog,
    ):
        secret = password or _generated_password(folder)
        server = Server(listener, Login(secret, tls), builds, catalog, settings)
        listener.listen(128)
        host, port = listener.getsockname()[:2]
        host = f"[{host}]" if ":" in host else host
        lines = [
            f"Serving {folder.root}, read-only, at postgresql://{USER}@{host}:{port}/{DATABASE}",
            f"Password: {'(from GRIDVITALS_PASSWORD)' if password else secret}",
        ]
        if catalog.problem:
            lines.append(
                f"{catalog.problem}. Queries work without it. Install PostgreSQL (Debian: apt "
                "install postgresql) and restart, and BI tools can also browse tables, columns "
                "and comments in full."
            )
        yield server, "\n".join([*lines, "Stop with Ctrl+C."])


def _tls(folder: Folder, settings: ServeSettings) -> Tls | None:
    if settings.tls_certificate is None:
        return None
    certificate = folder.root / settings.tls_certificate
    try:
        return Tls(certificate, folder.root / settings.tls_key if settings.tls_key else None)
    except (OSError, ValueError) as error:
        raise UserError(f"Cannot use {certificate} and its key for TLS: {error}") from None


def _bind(settings: ServeSettings, tls: Tls | None) -> socket.socket:
    """A socket that has its port but refuses clients until the server is ready."""
    try:
        found = socket.getaddrinfo(settings.host, settings.port, type=socket.SOCK_STREAM)
        family, _, _, _, address = min(found, key=lambda option: option[0])  # IPv4 first
        if tls is None and not ip_address(address[0]).is_loopback:
            raise UserError(
                f"Serving on {settings.host} reaches other machines, so it needs TLS. Set "
                "tls_certificate and tls_key under [serve] in gridvitals.toml."
            )
        listener = socket.socket(family)
        if os.name == "posix":
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
    except OSError as error:
        place = f"{settings.host}:{settings.port}"
        raise UserError(f"Cannot listen on {place}: {error.strerror}.") from None
    return listener


def _generated_password(folder: Folder) -> str:
    """Kept for its owner's eyes only, so that saved connections survive a restart."""
    path = folder.state / "password"
    with suppress(OSError):
        if kept := path.read_text().strip():
            return kept
    password = secrets.token_hex(16)
    with suppress(OSError):  # in a read-only folder it lasts for this run
        folder.state.mkdir(exist_ok=True)
        path.touch(mode=0o600)
        path.write_text(password + "\n")
    return password
