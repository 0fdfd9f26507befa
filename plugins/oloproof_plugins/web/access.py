"""Who may reach the server: by which host name, from which page, with which token."""

import hmac
from collections.abc import Sequence
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException
from starlette.requests import Request

from oloproof_core import OloproofError

COOKIE = "oloproof_access"
_SHORTEST_TOKEN = 16


class Access:
    def __init__(
        self, host: str = "127.0.0.1", names: Sequence[str] = (), token: str | None = None
    ) -> None:
        self._names = {name.lower() for name in ("localhost", host, *names)}
        if token is None and not all(map(_is_loopback, self._names)):
            raise OloproofError(
                "serving beyond loopback needs an access token. Set OLOPROOF_TOKEN to a secret "
                f"of at least {_SHORTEST_TOKEN} characters."
            )
        if token is not None and len(token) < _SHORTEST_TOKEN:
            raise OloproofError(f"the access token needs at least {_SHORTEST_TOKEN} characters.")
        self.cookie = None if token is None else _proof(token)
        """What a signed-in browser holds in place of the token."""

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
        return self._matches(request.cookies.get(COOKIE, ""))

    def accepts(self, token: str) -> bool:
        return self._matches(_proof(token))

    def _matches(self, proof: str) -> bool:
        return self.cookie is None or hmac.compare_digest(proof.encode(), self.cookie.encode())

    def _knows(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        # Another site can point a name of its own here, but not a bare address.
        by_address = self.cookie is not None and _address(name) is not None
        return bool(name) and (name in self._names or _is_loopback(name) or by_address)


def _proof(token: str) -> str:
    return hmac.new(token.encode(errors="replace"), COOKIE.encode(), "sha256").hexdigest()


def _address(name: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(name)
    except ValueError:
        return None


def _is_loopback(name: str) -> bool:
    address = _address(name)
    return address.is_loopback if address else name == "localhost"
