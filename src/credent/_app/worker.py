"""The process of the app's jobs. It takes lines of JSON, runs the commands, and answers in kind."""

import io
import json
import os
import queue
import signal
import sys
import threading
import warnings
from contextlib import redirect_stderr, redirect_stdout
from importlib import import_module
from typing import Any

from credent._app import findings
from credent._cli import explain
from credent._cli.app import app
from credent._inference.sampling.progress import listener

ANSWERS = sys.stdout


def answer(**message: Any) -> None:
    print(json.dumps(message), file=ANSWERS, flush=True)


def run(words: list[str]) -> dict[str, Any]:
    said = io.StringIO()
    with redirect_stdout(said), redirect_stderr(said), warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("always", UserWarning)
        found = findings.of(words, app(words, "credent", standalone_mode=False))
    warned = list(dict.fromkeys(str(each.message) for each in seen))
    return found | {"said": said.getvalue().splitlines(), "warnings": warned}


def main() -> None:
    orders: queue.Queue[str] = queue.Queue()

    def listen() -> None:
        for line in sys.stdin:
            orders.put(line)
        os._exit(0)  # the server is gone, and nobody waits for the work

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for module in ("fit", "next", "predict"):
        import_module(f"credent._cli.{module}")
    threading.Thread(target=listen, daemon=True).start()
    listener.set(lambda share, _: answer(share=share))
    while order := json.loads(orders.get()):
        os.chdir(order["folder"])
        try:
            answer(**run(order["words"]))
        except Exception as error:  # the page must say something, whatever it was
            answer(error=getattr(error, "format_message", lambda e=error: explain(e))())


if __name__ == "__main__":
    main()
