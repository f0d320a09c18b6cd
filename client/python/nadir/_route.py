"""Where a client connects and how, settled before anything is sent."""

import ipaddress
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

import grpc

from nadir.errors import InvalidArgument

_KEEPALIVE_MILLISECONDS = 20_000


@dataclass(frozen=True)
class Route:
    target: str
    is_local: bool
    tls: bool = False
    roots: bytes | None = field(default=None, repr=False)
    token: str = field(default="", repr=False)

    def open(self) -> grpc.Channel:
        options = [("grpc.keepalive_time_ms", _KEEPALIVE_MILLISECONDS),
                   ("grpc.keepalive_timeout_ms", _KEEPALIVE_MILLISECONDS),
                   ("grpc.http2.max_pings_without_data", 0),
                   ("grpc.initial_reconnect_backoff_ms", 100),
                   ("grpc.max_reconnect_backoff_ms", 1000),
                   ("grpc.use_local_subchannel_pool", 1),
                   ("grpc.enable_retries", 0),
                   # A proxy has its own loopback: it would fail, or pass the data to someone else.
                   ("grpc.enable_http_proxy", int(not self.is_local))]
        if self.tls:
            credentials = grpc.ssl_channel_credentials(self.roots)
            return grpc.secure_channel(self.target, credentials, options)
        return grpc.insecure_channel(self.target, options)


def socket_route(path: str) -> Route:
    return Route("unix:" + quote(os.fsencode(path)), is_local=True)


def network_route(address: str, token: str | None, tls_ca: str | os.PathLike[str] | None,
                  allow_plaintext: bool) -> Route:
    """Reads HOST:PORT or tls://HOST:PORT, with the command's variables as defaults."""
    match = re.fullmatch(r"(tls://)?(([\w.-]+|\[[0-9A-Fa-f:.]+\]):(\d{1,5}))", address, re.ASCII)
    if match is None or int(match[4]) > 65535:
        raise InvalidArgument(f"address: must be HOST:PORT or tls://HOST:PORT, not {address!r}")
    tls, place, is_local = bool(match[1]), match[2], _is_loopback(match[3])
    if tls_ca and not tls:
        raise InvalidArgument(f"tls_ca: goes with TLS; write tls://{place}")
    tls_ca = tls_ca or (os.environ.get("NADIR_TLS_CA") if tls else None)
    roots = Path(tls_ca).read_bytes() if tls_ca else None
    if roots is not None and b"-----BEGIN CERTIFICATE-----" not in roots:
        raise InvalidArgument(f"tls_ca: {tls_ca} holds no PEM certificate")

    token = (os.environ.get("NADIR_TOKEN", "") if token is None else token).strip()
    if not re.fullmatch(r"[\w.~+/=-]*", token, re.ASCII):  # gRPC's own error would quote it.
        raise InvalidArgument("token: must be letters, digits or -._~+/=, with no spaces or quotes")
    allow_plaintext = allow_plaintext or os.environ.get("NADIR_ALLOW_PLAINTEXT") == "1"
    if token and not (tls or is_local or allow_plaintext):
        raise InvalidArgument(
            f"the token would travel to {place} in clear text; write tls://{place}, or on a "
            "network that you trust give allow_plaintext=True")
    return Route("dns:///" + place, is_local, tls, roots, token)


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"
