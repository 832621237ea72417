"""Long work, on a thread of its own, so that Ctrl-C is heard and progress is seen."""

import os
import sys
import threading
import warnings
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from typing import Any, TypeVar

from memplan import _native
from memplan._error import Error

T = TypeVar("T")

# MLIR's parser and walks recurse. Only the pages that are touched cost memory.
STACK_BYTES = 256 << 20
QUIET_SECONDS = 2.0
OWN_FIELDS = ("cpu", "device", "weights", "random_weights")


def spell(name: str, value: Any) -> str:
    """An option as a pipeline takes it."""
    if isinstance(value, bool):
        text = str(value).lower()
    elif isinstance(value, list | tuple):
        text = ",".join(map(str, value))
    else:
        text = str(value)
    if '"' in text:
        raise Error("bad-usage", f"the option '{name}' cannot hold a quotation mark")
    if not isinstance(value, int | list | tuple):
        text = f'"{text}"'
    return f"{name.replace('_', '-')}={text}"


def count_cores() -> int:
    return len(os.sched_getaffinity(0))


def make_job(options: Mapping[str, Any]) -> _native.Job:
    given = {name: value for name, value in options.items() if value not in (None, [], ())}
    if isinstance(made_up := given.get("random_weights"), bool):
        given["random_weights"] = "elided" if made_up else "none"
    fields = {name: str(given.pop(name)) for name in OWN_FIELDS if name in given}
    return _native.Job(fields | {"plan": " ".join(spell(*item) for item in given.items())})


def run_job(title: str, options: Mapping[str, Any], work: Callable[[_native.Job], T]) -> T:
    job, outcome = make_job(options), Future[T]()

    def finish() -> None:
        try:
            outcome.set_result(work(job))
        except BaseException as error:
            outcome.set_exception(error)

    usual = threading.stack_size(STACK_BYTES)
    threading.Thread(target=finish).start()
    threading.stack_size(usual)
    is_watched = sys.stderr.isatty() or "ipykernel" in sys.modules
    shown, timeout = "", QUIET_SECONDS
    try:
        while not wait([outcome], timeout).done:
            timeout = 0.25
            if is_watched:
                shown = f"{title}: {job.activity}".ljust(len(shown))
                print(shown, end="\r", file=sys.stderr, flush=True)
    finally:
        job.cancel()
        if shown:
            print(" " * len(shown), end="\r", file=sys.stderr, flush=True)
    for message in job.warnings:
        warnings.warn(message, stacklevel=3)
    return outcome.result()
