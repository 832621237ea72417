"""usage: torch_ops.py [PATTERN]. Runs samples of PyTorch's OpInfo, and fails on a wrong value."""

import collections
import logging
import os
import random
import re
import signal
import sys
import warnings

import torch
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils import _pytree as pytree

import memplan

OUTCOMES = ("passed", "refused", "wrong")
# Their results are random or uninitialised, or depend on a layout, an algorithm or ties.
UNDEFINED = re.compile(
    r"rand|empty|dropout|bernoulli|multinomial|normal$|normal\.|uniform|cauchy|exponential|geometric"
    r"|rrelu|fractional|as_strided|resize|jiterator|sparse|fft|stft|scaled_dot|multi_head|topk"
)
# Nothing says whether an infinity gives a NaN.
PLAIN = re.compile(r"margin_loss|interpolate|upsample|native_layer_norm|^short$")


class Call(torch.nn.Module):
    def __init__(self, op, leaves, tree):
        super().__init__()
        self.op, self.leaves, self.tree = op, leaves, tree

    def forward(self, *tensors):
        given = iter(tensors)
        leaves = [next(given) if torch.is_tensor(it) else it for it in self.leaves]
        first, rest, named = pytree.tree_unflatten(leaves, self.tree)
        return pytree.tree_leaves(self.op(first, *rest, **named))


def add_edges(tensor):
    """Ties, zeros, halves, an infinity and a NaN."""
    tensor = (tensor * 2).round().contiguous() / 2
    if tensor.numel() > 3:
        tensor.view(-1)[1], tensor.view(-1)[-2] = torch.nan, -torch.inf
    return tensor


def get_samples(op, count):
    kinds = [(torch.float32, torch.clone), (torch.int32, torch.clone)]
    if not PLAIN.search(op.full_name):
        # The exponential of a large number overflows.
        kinds += [(torch.float32, add_edges), (torch.float32, lambda it: it * 16)]
    for seed, (dtype, change) in enumerate(kinds):
        if dtype not in op.dtypes:
            continue
        samples = list(op.sample_inputs("cpu", dtype))
        for sample in random.Random(seed).sample(samples, min(count, len(samples))):
            first = sample.input
            if torch.is_tensor(first) and first.is_floating_point():
                first = change(first)
            yield pytree.tree_flatten((first, sample.args, sample.kwargs))


def judge(op):
    """The worst outcome of its samples, except that one which passes outweighs a refusal."""
    passed = refused = 0
    for leaves, tree in get_samples(op, int(os.environ.get("SAMPLES", "3"))):
        call = Call(op.op, leaves, tree)
        inputs = [it.contiguous() for it in leaves if torch.is_tensor(it)]
        try:
            expected = call(*(it.clone() for it in inputs))
        except (RuntimeError, ValueError, IndexError, AssertionError):
            continue
        try:
            actual = memplan.compile(call, inputs, target="cpu", threads=1, cpu="native")(*inputs)
        except memplan.Error as error:
            refused += 1
            if refused > 2 and not passed:
                print("refused", op.full_name, " ".join(str(error).split())[:200], flush=True)
                break
            continue
        try:
            actual = [torch.as_tensor(it) for it in pytree.tree_leaves(actual)]
            torch.testing.assert_close(actual, expected, rtol=1e-3, atol=1e-3, equal_nan=True)
        except AssertionError as error:
            shapes = pytree.tree_map_only(
                torch.Tensor, lambda it: f"{it.dtype}{[*it.shape]}", leaves
            )
            words = " ".join(str(error).split())[:250]
            print("wrong", op.full_name, pytree.tree_unflatten(shapes, tree), words, flush=True)
            return 2
        passed += 1
    return int(not passed)


warnings.simplefilter("ignore")
logging.disable()
torch.set_num_threads(1)
memplan.compile(torch.nn.ReLU(), (torch.ones(1),), target="cpu", threads=1)
counts = collections.Counter()
for op in op_db:
    if not re.search("".join(sys.argv[1:]), op.full_name) or UNDEFINED.search(op.full_name):
        continue
    # Each op has a process of its own, so that a crash is counted too.
    if os.fork() == 0:
        signal.alarm(120)
        os._exit(10 + judge(op))
    status = os.waitstatus_to_exitcode(os.wait()[1]) - 10
    counts[OUTCOMES[status] if 0 <= status < 3 else "crashed"] += 1
    if not 0 <= status < 3:
        print("crashed", op.full_name, flush=True)
print(dict(counts))
sys.exit(counts["wrong"] + counts["crashed"] > 0 or not counts["passed"])
