"""The process that runs the app's jobs. It takes pickled requests, and answers in lines of JSON."""

import json
import os
import pickle
import queue
import signal
import sys
import threading
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

from credent._app import results
from credent._app.wording import worded
from credent._inference.sampling.progress import listener
from credent._workflow.requests import Request


def run(request: Request) -> dict[str, Any]:
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            result = results.run(request)
    except Exception as error:  # the page must say something, whatever it was
        return {"error": worded(error) or type(error).__name__}
    return {"result": result | {"warnings": list(dict.fromkeys(worded(x.message) for x in caught))}}


def main() -> None:
    # Native libraries print to standard output, so the answers get a descriptor of their own.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    orders: queue.Queue[tuple[Path, Request]] = queue.Queue()

    def answer(message: dict[str, Any]) -> None:
        print(json.dumps(message), file=answers, flush=True)

    def receive() -> None:
        with suppress(EOFError):
            while True:
                orders.put(pickle.load(sys.stdin.buffer))
        os._exit(0)  # the server is gone, and nobody waits for the work

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=receive, daemon=True).start()
    listener.set(lambda share, _: answer({"share": share}))
    while True:
        folder, request = orders.get()
        os.chdir(folder)
        answer(run(request))


if __name__ == "__main__":
    main()
