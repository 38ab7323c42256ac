"""Checks on every request, before any route: host, origin and size. Adds the security headers."""

import socket
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from terralabel.app.core import limits
from terralabel.app.core.settings import Settings
from terralabel.app.core.web.problems import problem_response

SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data: blob:; object-src 'none'; base-uri 'none'; "
        "form-action 'self'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings, host: str) -> None:
        self.app, self.host = app, host
        self.root = settings.root_path
        self.public = urlsplit(settings.public_url)
        self.names = {"localhost", host.lower(), socket.gethostname().lower()}
        self.names |= {self.public.hostname} if self.public.hostname else set()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        # Some proxies strip the sub-path and some keep it.
        if not f"{scope['path']}/".startswith(f"{self.root}/"):
            scope["path"] = self.root + scope["path"]
        scope["root_path"] = self.root
        scope["listening_on"] = self.host
        scope["body_limit"] = limits.REQUEST_BYTES
        headers = Headers(scope=scope)
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            _check_size(int(headers.get("content-length", 0)), scope["body_limit"])
            message = await receive()
            received += len(message.get("body", b""))
            _check_size(received, scope["body_limit"])
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                answer = MutableHeaders(scope=message)
                answer.update(SECURITY_HEADERS)
                if self.public.scheme == "https":
                    answer["Strict-Transport-Security"] = "max-age=31536000"
                answer.setdefault("Cache-Control", "no-cache")
            await send(message)

        app = self.app
        if not self._known_host(headers.get("host", "")):
            app = problem_response(
                400, "This server does not go by that host name. Set TERRALABEL_PUBLIC_URL to it."
            )
        elif scope["method"] not in ("GET", "HEAD") and self._from_another_site(headers):
            app = problem_response(403, "Requests from other web sites are refused.")
        await app(scope, receive_within_limit, send_with_headers)

    def _known_host(self, header: str) -> bool:
        """DNS rebinding needs a name, so any address is safe, and only our own names are."""
        try:
            name = urlsplit(f"//{header}").hostname or ""
            return name in self.names or bool(ip_address(name))
        except ValueError:
            return False

    def _from_another_site(self, headers: Headers) -> bool:
        if headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
            return True
        origin = headers.get("origin")
        ours = {headers["host"], self.public.netloc or headers["host"]}
        return origin is not None and origin.partition("://")[2] not in ours


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        # FastAPI passes only this kind of error through its body parsing.
        raise HTTPException(413, f"The request is larger than {limit // limits.MB:,} MB.")
