"""Who may reach the server: by which host name, from which page, with which token."""

import hmac
import time
from collections.abc import Sequence
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException
from starlette.requests import Request

from oloproof_core import OloproofError

COOKIE = "oloproof_access"
COOKIE_SECONDS = 30 * 24 * 3600
_SHORTEST_TOKEN = 16


class Access:
    """The host names and the token of one server."""

    def __init__(
        self, host: str = "127.0.0.1", names: Sequence[str] = (), token: str | None = None
    ) -> None:
        self._names = {name.lower() for name in ("localhost", host, *names)}
        if token is None and not all(map(_is_loopback, self._names)):
            raise OloproofError(
                "serving beyond loopback needs an access token. Set OLOPROOF_TOKEN to a secret "
                f"of at least {_SHORTEST_TOKEN} characters."
            )
        if token is not None and len(token.strip()) < _SHORTEST_TOKEN:
            raise OloproofError(f"the access token needs at least {_SHORTEST_TOKEN} characters.")
        self._token, self.is_locked = token or "", token is not None

    def cookie(self, now: float) -> str:
        """What a browser holds in place of the token. It ends even if the browser keeps it."""
        end = str(int(now) + COOKIE_SECONDS)
        return f"{end}.{_proof(self._token, end)}"

    def check_source(self, request: Request) -> None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if not self._knows(host):
            raise HTTPException(
                400, "This server does not answer to that host name. Add it with --allow-host."
            )
        if origin is not None and origin.lower().partition("://")[2] != host.lower():
            raise HTTPException(403, "The request came from another site, so it was refused.")

    def admits(self, request: Request) -> bool:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return self.accepts(token)
        end, _, proof = request.cookies.get(COOKIE, "").partition(".")
        return not self.is_locked or (self._matches(proof, end) and time.time() < int(end))

    def accepts(self, token: str) -> bool:
        return not self.is_locked or self._matches(_proof(token, ""), "")

    def _matches(self, proof: str, end: str) -> bool:
        return hmac.compare_digest(proof.encode(), _proof(self._token, end).encode())

    def _knows(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        # Another site can point a name of its own here, but not a bare address.
        by_address = self.is_locked and _address(name) is not None
        return bool(name) and (name in self._names or _is_loopback(name) or by_address)


def _proof(token: str, end: str) -> str:
    # A token is often pasted with a space or a line break.
    key = token.strip().encode(errors="replace")
    return hmac.new(key, f"{COOKIE} {end}".encode(), "sha256").hexdigest()


def _address(name: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(name)
    except ValueError:
        return None


def _is_loopback(name: str) -> bool:
    address = _address(name)
    return address.is_loopback if address else name == "localhost"
