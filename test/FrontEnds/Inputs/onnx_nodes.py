"""usage: onnx_nodes.py [PATTERN]. Runs ONNX's backend node tests, and fails on a wrong value."""

import collections
import multiprocessing
import multiprocessing.connection
import os
import re
import signal
import sys
import tempfile
import warnings

import numpy as np
import onnx
import onnx.backend.test.case.node

import memplan
import memplan._onnx

OUTCOMES = ("passed", "refused", "wrong")


def to_array(value):
    return onnx.numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else value


def judge(case):
    with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
        onnx.save(case.model, file.name)
        run = memplan.compile(file.name, target="cpu", threads=1, cpu="native")
    for inputs, outputs in case.data_sets:
        results = run(*(np.array(to_array(it), order="C") for it in inputs))
        results = results if isinstance(results, tuple) else (results,)
        for ours, theirs in zip(results, map(to_array, outputs), strict=True):
            if theirs.dtype.name == "bfloat16":
                ours = ours.view(theirs.dtype)
            assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
            # A result in half precision may be rounded once less, or once more.
            least = {"float16": 2e-3, "bfloat16": 2e-2}.get(theirs.dtype.name, 1e-6)
            pair = ours.astype(float), theirs.astype(float)
            np.testing.assert_allclose(*pair, max(case.rtol, least), max(case.atol, least))


def work(case):
    signal.alarm(120)
    try:
        judge(case)
    except memplan.Error as error:
        print("refused", case.name, str(error).partition("\n")[0][:200], flush=True)
        os._exit(1)
    except AssertionError as error:
        print("wrong", case.name, " ".join(str(error).split())[:300], flush=True)
        os._exit(2)
    os._exit(0)


warnings.simplefilter("ignore")
pattern = sys.argv[1] if sys.argv[1:] else ""
cases = onnx.backend.test.case.node.collect_testcases(None)
# Bernoulli's expected values are one draw of NumPy's generator.
waiting = [it for it in cases if re.search(pattern, it.name) and "bernoulli" not in it.name]
running, counts = {}, collections.Counter()
# Each case has a process of its own, so that a crash is counted too.
while waiting or running:
    if waiting and len(running) < os.cpu_count():
        process = multiprocessing.get_context("fork").Process(target=work, args=waiting[-1:])
        process.start()
        running[process.sentinel] = process, waiting.pop().name
        continue
    for sentinel in multiprocessing.connection.wait(running):
        process, name = running.pop(sentinel)
        process.join()
        if process.exitcode not in range(len(OUTCOMES)):
            print("crashed", name, process.exitcode, flush=True)
        counts[dict(enumerate(OUTCOMES)).get(process.exitcode, "crashed")] += 1
print(dict(counts))
sys.exit(counts["wrong"] + counts["crashed"] > 0 or not counts["passed"])
