"""The Python package, with no front end and no program on the PATH."""

import importlib.util
import os
import signal
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import memplan

SCALE = """
!t = tensor<?x3xf32>
func.func @scale(%x: !t {memplan.name = "x"}, %by: f32 {memplan.name = "by"}) -> (!t, index) {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : !t
  %all = tensor.splat %by[%n] : !t
  %y = arith.OP %x, %all : !t
  return %y, %n : !t, index
}"""
COUNTER = """
!t = tensor<2xi8>
ml_program.global private mutable @sum(dense<[1, 2]> : !t) : !t
func.func @add(%x: !t {memplan.unsigned}) {
  %old = ml_program.global_load @sum : !t
  %new = arith.addi %old, %x : !t
  ml_program.global_store @sum = %new : !t
  return
}
func.func @get() -> (!t {memplan.unsigned}) {
  %sum = ml_program.global_load @sum : !t
  return %sum : !t
}"""
X = np.arange(12, dtype=np.float32).reshape(4, 3)


class PackageTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.scale = memplan.compile(SCALE.replace("OP", "mulf"), target="cpu")

    def assert_refused(self, kind, pattern, function, *given, **named):
        with self.assertRaisesRegex(memplan.Error, pattern) as raised:
            function(*given, **named)
        self.assertEqual(raised.exception.kind, kind)

    def test_results_are_the_callers_own(self):
        first, rows = self.scale(X, 2.0)
        second, _ = self.scale(by=3, x=X[:2])
        self.assertEqual((first.tolist(), rows), ((2 * X).tolist(), 4))
        self.assertEqual(second.tolist(), (3 * X[:2]).tolist())

    def test_threads_may_share_a_model(self):
        with ThreadPoolExecutor(4) as pool:
            results = pool.map(lambda by: self.scale(X, by)[0][0, 1], range(200))
        self.assertEqual(list(results), list(range(200)))

    def test_an_error_names_the_argument(self):
        self.assert_refused("type-mismatch", "'x' must be float32", self.scale, X.astype(float), 1)
        self.assert_refused("layout-mismatch", "'x'", self.scale, np.asfortranarray(X), 1)
        self.assert_refused("shape-mismatch", "'x'", self.scale, X.reshape(3, 4), 1)
        self.assert_refused("bad-usage", r"takes \(x, by\)", self.scale, X)

    def test_a_library_that_is_saved_again_loads_anew(self):
        for op, expected in (("mulf", X * 2), ("addf", X + 2)):
            memplan.compile(SCALE.replace("OP", op), target="cpu").save("a b.so")
            np.testing.assert_equal(memplan.load("a b.so")(X, 2.0)[0], expected)

    def test_entries_share_their_state(self):
        for device in ("cpu", "sim"):
            model = memplan.compile(COUNTER, entry=["add", "get"], device=device)
            model(np.array([200, 3], np.uint8))
            self.assertEqual(model["get"]().tolist(), [201, 5])
            model.write_state({"sum": np.array([7, 8], np.int8)})
            self.assertEqual(model["get"]().tolist(), [7, 8])
            model.reset_state()
            self.assertEqual(model.read_state()["sum"].tolist(), [1, 2])

    def test_a_plan_has_the_reports_keys_and_its_page(self):
        model = Path(__file__).resolve().parents[3] / "docs/examples/mlp.mlir"
        plan = memplan.plan(model, shrink="none")
        self.assertEqual(plan.workspace_bytes, 49152)
        plan.save("plan.html")
        self.assertIn("Memory plan", Path("plan.html").read_text())
        self.assertIn("srcdoc", plan._repr_html_())
        self.assert_refused(
            "deployment-capacity-exceeded", "mlp.mlir:", memplan.plan, model, capacity=9
        )
        self.assert_refused("bad-usage", "colour", memplan.plan, model, colour="red")
        self.assert_refused("bad-input", "absent.mlir", memplan.plan, "absent.mlir")

    @unittest.skipIf(importlib.util.find_spec("onnx"), "the extra is installed")
    def test_a_missing_extra_is_named(self):
        Path("net.onnx").touch()
        self.assert_refused("missing-extra", r"memplan\[onnx\]", memplan.plan, "net.onnx")

    def test_solve(self):
        rows = [(0, 2, 8), (1, 3, 8), (2, 4, 8)]
        first, second, third = memplan.solve(rows).offsets
        self.assertTrue(first == third != second)
        self.assert_refused(
            "deployment-capacity-exceeded", "proven", memplan.solve, rows, capacity=9
        )

    def test_ctrl_c_stops_a_solve(self):
        random = np.random.default_rng(0)
        rows = [(a, a + b, c) for a, b, c in random.integers(1, (2000, 200, 9999), (5000, 3))]
        # A job in the background starts with this signal ignored.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
        with self.assertRaises(KeyboardInterrupt):
            for _ in range(10):
                memplan.solve(rows, effort="max")


if __name__ == "__main__":
    unittest.main()
