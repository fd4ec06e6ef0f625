"""From a new socket to a client that has proved its password, by SCRAM-SHA-256 (RFC 5802)."""

import hmac
import secrets
import ssl
import struct
from base64 import b64decode, b64encode
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from scramp import ScramMechanism

from gridvitals.server import USER
from gridvitals.server.errors import PROTOCOL_VIOLATION, UNSUPPORTED, Fatal
from gridvitals.server.protocol.wire import Channel, Fields, message

MAX_LOGIN_BYTES = 10_000
CANCEL_REQUEST, TLS_REQUEST, GSS_REQUEST = 80877102, 80877103, 80877104
_PLAIN, _BOUND = "SCRAM-SHA-256", "SCRAM-SHA-256-PLUS"


@dataclass(frozen=True)
class CancelRequest:
    key: bytes
    """The process id and the secret that the session was given."""


class Tls:
    def __init__(self, certificate: Path, key: Path | None) -> None:
        self.context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.context.minimum_version = ssl.TLSVersion.TLSv1_2
        self.context.load_cert_chain(certificate, key)
        parsed = x509.load_pem_x509_certificate(certificate.read_bytes())
        algorithm = parsed.signature_hash_algorithm
        if algorithm is not None and algorithm.digest_size < 32:
            algorithm = hashes.SHA256()
        self.binding = parsed.fingerprint(algorithm) if algorithm else None
        """Ties the password exchange to this certificate (RFC 5929); Ed25519 defines none."""


class Login:
    def __init__(self, password: str, tls: Tls | None) -> None:
        self._tls = tls
        self._salt, self._stored_key, self._server_key, self._iterations = ScramMechanism(
            _PLAIN
        ).make_auth_info(password)

    def greet(self, channel: Channel) -> dict[str, str] | CancelRequest:
        """Agree on encryption and the protocol's version, and return the client's settings."""
        open_requests = {TLS_REQUEST, GSS_REQUEST}
        fields = channel.receive(is_typed=False)[1]
        while (code := fields.int32()) in open_requests:
            open_requests.remove(code)
            if channel.unread:  # it would pass for having been encrypted
                raise Fatal(PROTOCOL_VIOLATION, "received data before the encryption was agreed")
            if code == TLS_REQUEST and self._tls:
                channel.socket.sendall(b"S")
                channel.socket = secured = self._tls.context.wrap_socket(
                    channel.socket, server_side=True, do_handshake_on_connect=False
                )
                secured.do_handshake()
            else:
                channel.socket.sendall(b"N")
            fields = channel.receive(is_typed=False)[1]
        if code == CANCEL_REQUEST:
            return CancelRequest(fields.take(8))
        major, minor = divmod(code, 1 << 16)
        if major != 3:
            raise Fatal(UNSUPPORTED, f"unsupported frontend protocol {major}.{minor}")
        if self._tls and not isinstance(channel.socket, ssl.SSLSocket):
            raise Fatal("28000", "this server requires TLS: connect with sslmode=require")
        given = {name: fields.text() for name in iter(fields.text, "")}
        extensions = [name for name in given if name.startswith("_pq_.")]
        if minor or extensions:
            channel.send(message(b"v", struct.pack("!II", 3 << 16, len(extensions)), *extensions))
        return given

    def authenticate(self, channel: Channel, user: str) -> None:
        try:
            is_proven = self._exchange(channel)
        except (ValueError, KeyError):
            raise Fatal(PROTOCOL_VIOLATION, "malformed SCRAM message") from None
        if not is_proven or user != USER:
            raise Fatal("28P01", f'password authentication failed for user "{user}"')
        channel.send(message(b"R", struct.pack("!I", 0)))

    def _exchange(self, channel: Channel) -> bool:
        # scramp's own server refuses the empty user name that libpq sends here.
        binding = self._tls.binding if self._tls else None
        offered = [_BOUND, _PLAIN] if binding else [_PLAIN]
        opening = _ask(channel, 10, *offered, b"\0")
        mechanism = opening.text()
        flag, _, client_first = (opening.value() or b"").decode().split(",", 2)
        # "y" says that the client could bind but saw no offer: with one made, it was tampered with.
        flags = ["p=tls-server-end-point"] if mechanism == _BOUND else ["n", "" if binding else "y"]
        if mechanism not in offered or not flag or flag not in flags:
            raise ValueError(mechanism)
        bound = f"{flag},,".encode() + (binding if binding and mechanism == _BOUND else b"")

        nonce = _attributes(client_first)["r"] + secrets.token_urlsafe(18)
        server_first = f"r={nonce},s={b64encode(self._salt).decode()},i={self._iterations}"
        client_final, proof = _ask(channel, 11, server_first.encode()).body.decode().rsplit(",p=")
        final = _attributes(client_final)

        transcript = f"{client_first},{server_first},{client_final}".encode()
        signature = hmac.digest(self._stored_key, transcript, "sha256")
        client_key = bytes(a ^ b for a, b in zip(b64decode(proof), signature, strict=True))
        if not hmac.compare_digest(sha256(client_key).digest(), self._stored_key):
            return False
        if final["r"] != nonce or b64decode(final["c"]) != bound:
            return False
        verifier = b64encode(hmac.digest(self._server_key, transcript, "sha256"))
        channel.send(message(b"R", struct.pack("!I", 12), b"v=" + verifier))
        return True


def _ask(channel: Channel, step: int, *fields: bytes | str) -> Fields:
    channel.send(message(b"R", struct.pack("!I", step), *fields))
    channel.flush()
    kind, answer = channel.receive()
    if kind != b"p":
        raise Fatal(PROTOCOL_VIOLATION, "expected a SCRAM message")
    return answer


def _attributes(text: str) -> dict[str, str]:
    return dict(attribute.split("=", 1) for attribute in text.split(","))
