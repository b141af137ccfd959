"""The app's server, which answers only this computer."""

import socket
import sys
import threading
import webbrowser
from contextlib import closing, suppress
from importlib.resources import files
from pathlib import Path

from flask import Flask, Response, abort, send_file, send_from_directory
from platformdirs import user_data_path
from waitress import create_server

from credent import __version__
from credent._app import digits, pages, wording
from credent._app.campaign import predictions_of
from credent._app.guard import HOST, Guard
from credent._app.jobs import Jobs
from credent._app.state.projects import Projects

PLOTLY = files("plotly") / "package_data" / "plotly.min.js"
STATIC = Path(__file__).with_name("static")
# Stated here, since Windows takes them from its registry, which may call a script plain text.
MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
MAX_FILE_BYTES = 2 * 10**9
# A thread that saves an edit waits this long for the interpreter, after each call to SQLite.
SWITCH_SECONDS = 0.0005


def serve(table: Path | None, port: int, folder: Path | None, opens_browser: bool) -> None:
    projects, first = Projects((folder or user_data_path("credent", False)).resolve()), None
    if table is not None:
        with table.open("rb") as content:
            first = projects.open_file(table.name, content)[0].key
    try:
        listening = socket.create_server((HOST, port))
    except OSError:
        raise ValueError(f"Port {port} is taken. Choose another, or leave out --port.") from None
    sys.setswitchinterval(SWITCH_SECONDS)
    with closing(Jobs()) as jobs, suppress(KeyboardInterrupt):
        guard = Guard(create_app(projects, jobs, first), listening.getsockname()[1], _announce)
        server = create_server(
            guard, sockets=[listening], threads=12, max_request_body_size=2 * MAX_FILE_BYTES
        )
        print(guard.address)
        print(f"Your work is kept in {projects.folder}. Press Ctrl-C to stop.", flush=True)
        if opens_browser:
            threading.Thread(target=webbrowser.open, args=[guard.address], daemon=True).start()
        server.run()


def create_app(projects: Projects, jobs: Jobs, first: str | None = None) -> Flask:
    """`first` is the key of the project to open."""
    app = Flask("credent._app", static_folder=None)
    app.config.update(MAX_CONTENT_LENGTH=MAX_FILE_BYTES, MAX_FORM_MEMORY_SIZE=50_000_000)
    app.config.update(PROJECTS=projects, JOBS=jobs, FIRST=first)
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.filters.update(percent=digits.percent, counted=wording.count)
    app.jinja_env.globals.update(version=__version__, largest=MAX_FILE_BYTES, words=wording)
    app.jinja_env.globals.update(zip=zip, share=digits.percent, predictions_of=predictions_of)
    app.add_url_rule("/static/<name>", view_func=_static)
    pages.register(app)
    return app


def _static(name: str) -> Response:
    if (media_type := MEDIA_TYPES.get(Path(name).suffix)) is None:
        abort(404)
    if name == "plotly.js":
        return send_file(str(PLOTLY), media_type, max_age=86_400)
    return send_from_directory(STATIC, name, mimetype=media_type)


def _announce(address: str) -> None:
    with suppress(OSError):  # nobody may be reading
        print(f"To open it in another browser: {address}", flush=True)
