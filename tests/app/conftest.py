from contextlib import closing

import pytest

from credent._app.jobs import Jobs
from credent._app.server import create_app
from credent._app.state.projects import Projects


@pytest.fixture(scope="session")
def jobs():
    with closing(Jobs()) as jobs:
        yield jobs


@pytest.fixture(scope="session")
def start_app(jobs):
    """Makes the app anew for a work folder, as a restart does."""
    return lambda folder: create_app(Projects(folder), jobs)


@pytest.fixture(scope="session")
def shared_app(start_app, tmp_path_factory):
    """Its templates are compiled once."""
    return start_app(tmp_path_factory.mktemp("projects"))


@pytest.fixture
def app(shared_app, tmp_path):
    """With an empty work folder."""
    usual = shared_app.config["PROJECTS"]
    shared_app.config["PROJECTS"] = Projects(tmp_path / "projects")
    yield shared_app
    shared_app.config["PROJECTS"] = usual
