"""One module for each page."""

from flask import Flask

from credent._app.pages import campaign, data, export, fit, predict, shared, start, what_if


def register(app: Flask) -> None:
    app.register_blueprint(start.page)
    for module in (shared, data, fit, what_if, predict, campaign, export):
        app.register_blueprint(module.page, url_prefix="/<key>")
