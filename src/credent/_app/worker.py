"""The process that runs the app's jobs. It takes pickled requests, and answers in lines of JSON."""

import json
import os
import pickle
import queue
import signal
import sys
import threading
import warnings
from contextlib import chdir, suppress
from pathlib import Path
from typing import Any

from credent._app import results
from credent._app.wording import message
from credent._inference.sampling.progress import listener
from credent._workflow.requests import Request


def run(folder: Path, request: Request, ids: results.Ids) -> dict[str, Any]:
    try:
        with chdir(folder), warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            result = results.run(request, ids)
    except Exception as error:  # the page must say something, whatever it was
        return {"error": message(error, ids)}
    said = {str(x.message): x.message for x in caught if issubclass(x.category, UserWarning)}
    return {"result": result | {"warnings": [message(each, ids) for each in said.values()]}}


def main() -> None:
    # Native libraries print to standard output, so the answers get a descriptor of their own.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    orders: queue.Queue[tuple[Path, Request, results.Ids]] = queue.Queue()

    def answer(content: dict[str, Any]) -> None:
        print(json.dumps(content), file=answers, flush=True)

    def receive() -> None:
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                orders.put(pickle.load(sys.stdin.buffer))
        os._exit(0)  # the server is gone, and nobody waits for the work

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=receive, daemon=True).start()
    listener.set(lambda share, _: answer({"share": share}))
    while True:
        answer(run(*orders.get()))


if __name__ == "__main__":
    main()
