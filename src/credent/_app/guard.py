"""Who may use the app: another site's page can send requests here, and so can another user.

A launch token works once, since a browser's command line is visible to others. It is exchanged for
a cookie. Browsers send a cookie to every port of a host, so the app lives under a secret path, and
the cookie is limited to that path: no other server knows how to ask for it.
"""

import secrets
import threading
from collections.abc import Callable, Iterable
from typing import Any

from werkzeug.utils import redirect
from werkzeug.wrappers import Request, Response

HOST = "127.0.0.1"
COOKIE = "credent"
PUBLIC = "/static/"  # the package's own files, which hold nothing of the user's
HEADERS = {
    # Plotly styles its drawings inline.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
LOCKED = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Credent</title>
<link rel="stylesheet" href="/static/base.css">
<script type="module" src="/static/resume.js"></script>
<main class="narrow"><section class="card empty"><h1>This address no longer works</h1>
<p>Each address opens Credent once. Use the latest one that its terminal window shows.</p>
</section></main></html>"""


class Guard:
    """WSGI middleware. `announce` hears of each new address, once the last has been used."""

    def __init__(self, app: Any, port: int, announce: Callable[[str], None]) -> None:
        self._app, self._port, self._announce = app, port, announce
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in (HOST, "localhost")}
        self._root, self._secret = f"/{secrets.token_hex(12)}", secrets.token_urlsafe(24)
        self._token, self._lock = secrets.token_urlsafe(24), threading.Lock()

    @property
    def address(self) -> str:
        return f"http://{HOST}:{self._port}/?token={self._token}"

    def __call__(self, environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        def start(status: str, headers: list[tuple[str, str]], *more: Any) -> Any:
            if "Cache-Control" not in dict(headers):
                headers = [*headers, ("Cache-Control", "no-store")]
            return start_response(status, [*headers, *HEADERS.items()], *more)

        return self._answerer(environ)(environ, start)

    def _answerer(self, environ: dict[str, Any]) -> Any:
        request = Request(environ, populate_request=False, shallow=True)
        host = request.headers.get("Host")
        origin = request.headers.get("Origin", f"http://{host}")
        if host not in self._hosts or origin != f"http://{host}":
            return Response("Credent answers only its own pages, on this computer.", 403)
        if request.path.startswith(PUBLIC):
            return self._app
        if request.path == "/" and self._spend(request.args.get("token", "")):
            response = redirect(f"{self._root}/", 303)
            response.set_cookie(
                COOKIE, self._secret, path=self._root, httponly=True, samesite="Lax"
            )
            return response
        is_inside = _equal(request.path[: len(self._root) + 1], f"{self._root}/")
        if not (is_inside and _equal(request.cookies.get(COOKIE, ""), self._secret)):
            return Response(LOCKED, 403, mimetype="text/html")
        environ["SCRIPT_NAME"] = self._root
        environ["PATH_INFO"] = environ["PATH_INFO"].removeprefix(self._root)
        return self._app

    def _spend(self, token: str) -> bool:
        with self._lock:
            if not _equal(token, self._token):
                return False
            self._token = secrets.token_urlsafe(24)
            self._announce(self.address)
            return True


def _equal(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())
