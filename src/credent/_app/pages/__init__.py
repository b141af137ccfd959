"""One module for each page. `shared` has what they all need, and `changes` takes their edits."""

from flask import Flask

from credent._app.pages import (
    campaign,
    changes,
    data,
    decide,
    export,
    fit,
    predict,
    shared,
    space,
    start,
    what_if,
)

# The navigation bar: each page's blueprint, and its title.
PAGES = {
    data.page: "Data",
    space.page: "Space",
    fit.page: "Fit",
    what_if.page: "What if",
    decide.page: "Decide",
    predict.page: "Predict",
    campaign.page: "Campaign",
    export.page: "Export",
}


def register(app: Flask) -> None:
    app.register_blueprint(start.page)
    for page in (shared.page, changes.page, *PAGES):
        app.register_blueprint(page, url_prefix="/<key>")
    app.jinja_env.globals["pages"] = {page.name: title for page, title in PAGES.items()}
