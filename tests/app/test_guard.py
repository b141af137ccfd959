"""Only the browser that was given an address gets in."""

import mimetypes
from urllib.parse import urlsplit

import pytest
from werkzeug import test

from credent._app.guard import Guard

PORT = 8765
BASE = f"http://127.0.0.1:{PORT}"


class Client(test.Client):
    """It takes whole addresses, as a browser does."""

    def open(self, address, **more):
        if not isinstance(address, str):  # a redirect
            return super().open(address, **more)
        return super().open(address.removeprefix(BASE), base_url=BASE, **more)


@pytest.fixture
def announced():
    return []


@pytest.fixture
def guard(app, announced):
    return Guard(app, PORT, announced.append)


def test_an_address_works_once_and_is_then_replaced(guard, announced):
    first, address = Client(guard), guard.address
    assert "Drop a table" in first.get(address, follow_redirects=True).text
    assert Client(guard).get(address).status_code == 403
    assert announced == [guard.address] != [address]
    assert Client(guard).get(announced[0], follow_redirects=True).status_code == 200


def test_the_cookie_goes_only_to_a_secret_path_which_is_useless_without_it(guard):
    client, token = Client(guard), urlsplit(guard.address).query.removeprefix("token=")
    answer = client.get(guard.address)
    root, cookie = answer.location, answer.headers["Set-Cookie"]
    assert f"Path={root.rstrip('/')};" in cookie and len(root) > 20 and token not in cookie
    assert client.get(BASE + root).status_code == 200
    assert Client(guard).get(BASE + root).status_code == 403
    assert root not in client.get(f"{BASE}/start").text


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": f"example.test:{PORT}"},
        {"Origin": "http://example.test"},
        {"Origin": f"http://127.0.0.1:{PORT + 1}"},
        {"Origin": "null"},
    ],
)
def test_other_sites_are_refused_even_with_the_cookie(guard, headers):
    client = Client(guard)
    assert client.get(guard.address, headers=headers).status_code == 403
    root = client.get(guard.address).location
    assert client.post(f"{BASE}{root}blank", headers=headers).status_code == 403


@pytest.mark.parametrize("path", ["/", "/start", "/?token=wrong", "/?token=%C3%A9", "/static/data"])
def test_strangers_get_nothing(guard, path):
    answer = Client(guard).get(BASE + path)
    assert answer.status_code in (403, 404) and "Set-Cookie" not in answer.headers


def test_scripts_load_whatever_the_system_calls_them(guard, monkeypatch):
    monkeypatch.setattr(mimetypes, "guess_type", lambda *_, **__: ("text/plain", None))
    for name in ("app.js", "plotly.js"):
        assert Client(guard).get(f"{BASE}/static/{name}").mimetype == "text/javascript"
