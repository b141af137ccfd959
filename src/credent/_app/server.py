"""The app's server, which answers only this computer, and only the holder of its token."""

import secrets
import socket
import threading
import webbrowser
from contextlib import closing, suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

from flask import Flask, Response, abort, render_template, request, send_file
from jinja2 import ChoiceLoader, PackageLoader
from platformdirs import user_data_path
from waitress import create_server
from werkzeug.exceptions import HTTPException

from credent import __version__
from credent._app import forms, pages, wording
from credent._app.jobs import Jobs
from credent._app.projects import Projects
from credent._report.rendering import significant
from credent._workflow.equivalents import as_command

HOST = "127.0.0.1"
PLOTLY = files("plotly") / "package_data" / "plotly.min.js"
MAX_FILE_BYTES = 2 * 10**9
TOO_LARGE = "That file is over 2 GB. Use a sample of it, or the command line."
HEADERS = {
    # Plotly styles its drawings inline.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def serve(table: Path | None, port: int, folder: Path | None, opens_browser: bool) -> None:
    projects, first = Projects((folder or user_data_path("credent", False)).resolve()), None
    if table is not None:
        with table.open("rb") as content:
            first = projects.of_table(table.name, content).key
    try:
        listening = socket.create_server((HOST, port))
    except OSError:
        raise ValueError(f"Port {port} is taken. Choose another, or leave out --port.") from None
    port, token = listening.getsockname()[1], secrets.token_urlsafe(24)
    with closing(Jobs()) as jobs, suppress(KeyboardInterrupt):
        app = create_app(projects, jobs, port, token, first)
        server = create_server(
            app, sockets=[listening], threads=8, max_request_body_size=2 * MAX_FILE_BYTES
        )
        print(address := f"http://{HOST}:{port}/?token={token}")
        print(f"Your work is kept in {projects.folder}. Press Ctrl-C to stop.", flush=True)
        if opens_browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.run()


def create_app(projects: Projects, jobs: Jobs, port: int, token: str, first: str | None) -> Flask:
    """`first` is the key of the project to open."""
    app = Flask("credent._app")
    app.config.update(MAX_CONTENT_LENGTH=MAX_FILE_BYTES, MAX_FORM_MEMORY_SIZE=50_000_000)
    app.config.update(PROJECTS=projects, JOBS=jobs, FIRST=first)
    loaders = map(PackageLoader, ("credent._app", "credent._report"))
    app.jinja_options = {"loader": ChoiceLoader(list(loaders)), "trim_blocks": True}
    app.jinja_env.filters.update(figure=significant, as_command=as_command, worded=wording.worded)
    app.jinja_env.globals.update(version=__version__, largest=MAX_FILE_BYTES, too_large=TOO_LARGE)
    app.jinja_env.globals.update(forms=forms, labels=wording.LABELS, choices_of=wording.CHOICES)
    _guard(app, port, token)
    pages.register(app)

    @app.get("/plotly.js")
    def plotly() -> Response:
        return send_file(str(PLOTLY), max_age=86_400)

    @app.errorhandler(HTTPException)
    def refuse(error: HTTPException) -> Any:
        message = TOO_LARGE if error.code == 413 else error.description
        if error.code == 403:  # and so no page, whose styles would be refused too
            return Response(message, 403, mimetype="text/plain")
        return render_template("refused.html", error=message), error.code

    return app


def _guard(app: Flask, port: int, token: str) -> None:
    """Another site's page can send requests here, and another user of the computer can too."""
    hosts = {f"{name}:{port}".removesuffix(":80") for name in (HOST, "localhost")}
    cookie = f"credent-{port}"

    def is_token(given: str | None) -> bool:
        return secrets.compare_digest((given or "").encode(), token.encode())

    @app.before_request
    def check() -> None:
        host = request.headers.get("Host")
        if host not in hosts or request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            abort(403, "Credent answers only its own pages, on this computer.")
        if not is_token(request.args.get("token") or request.cookies.get(cookie)):
            abort(403, "Open the whole address that `credent app` printed, with its token.")

    @app.after_request
    def protect(response: Response) -> Response:
        if response.status_code != 403 and is_token(request.args.get("token")):
            response.set_cookie(cookie, token, httponly=True, samesite="Strict")
        response.headers.update(HEADERS)
        response.headers.setdefault("Cache-Control", "no-store")
        return response
