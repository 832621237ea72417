"""What PyTorch's users write, on the CPU and in the simulator."""

import copy
import itertools
import operator
import sys
import tempfile
import unittest

import torch
import transformers

import memplan
import memplan._dynamo

DEVICES = ("cpu", "sim")
SMALL = {"vocab_size": 99, "use_cache": False, "bos_token_id": 0, "eos_token_id": 0}
SHAPE = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
GROUPED = {"intermediate_size": 48, "num_key_value_heads": 2}


def close(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=1e-4, atol=1e-4, equal_nan=True)


class Indexing(torch.nn.Module):
    def forward(self, x, i):
        put = x.index_put((i,), x[:2], accumulate=True), x.scatter(-1, i[:, None], 1.0)
        return *put, *torch.sort(x, dim=1, stable=True), x.cumsum(1), *torch.topk(x, 2)


class Edges(torch.nn.Module):
    """What torch-mlir gets wrong by itself."""

    def forward(self, x):
        pads = (torch.nn.functional.pad(x, it) for it in ((-1, 1), (0, 0, 1, -1), (2, -3)))
        places = x.argmax(), x.argmin(1), x.argmax(0, keepdim=True), *x.max(1), *x.min(0, True)
        clamps = x.clamp(0, 1), torch.nn.functional.relu6(x), x.maximum(x.flip(1))
        tenths = torch.full_like(x, 0.1)
        return *pads, *places, *clamps, x.round() // tenths, x.round().fmod(tenths)


class Strides(torch.nn.Module):
    """A pooling of channels that lie last sets its result's strides, as in ConvNeXt."""

    def forward(self, x):
        pooled = torch.nn.functional.adaptive_avg_pool2d(x.permute(0, 3, 1, 2), 1)
        return pooled.flatten(1), x.as_strided((3, 4), (2, 5), 1)


class Folded(torch.nn.Module):
    def __init__(self, value):
        super().__init__()
        self.value = value
        self.names = list(self.compute())

    def compute(self):
        x, results = torch.full((3,), self.value), {}
        names = ["lt", "le", "gt", "ge", "eq", "ne", "add", "mul", "truediv"]
        names += [] if x.dtype == torch.bool else ["sub", "floordiv", "mod"]
        for name, number in itertools.product(names, (0, 1, -2, 0.25, 3.0)):
            if number or name not in ("truediv", "floordiv", "mod"):
                op = getattr(operator, name)
                results[f"{x[0].dtype} {name} {number}"] = op(x, number)
                results[f"{x[0].dtype} {name} [{number}]"] = op(x, torch.full((3,), number))
        for dtype in (torch.float32, torch.int64, torch.int8, torch.bool):
            results[f"to {dtype}"] = x.to(dtype)
        return results

    def forward(self, _):
        return tuple(self.compute().values())


class Caches(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("scattered", torch.zeros(2, 1600, 4))
        self.register_buffer("sliced", torch.ones(2, 1600, 4))
        self.register_buffer("selected", torch.ones(1600, 32))

    def forward(self, x, positions, mask):
        end = mask.shape[0]
        self.scattered.index_copy_(1, positions, x)
        self.sliced[:, end - x.shape[1] : end] = x
        is_new = torch.arange(1600)[:, None] == positions[0]
        self.selected.copy_(torch.where(is_new, x.sum(), self.selected))
        return self.scattered.sum(), self.sliced[:, :end].sum(1), self.selected.sum()


class Features(unittest.TestCase):
    def setUp(self):
        torch.manual_seed(0)

    def test_indexing(self):
        x, i = torch.randn(3, 11), torch.tensor([2, 2])
        x[0, 3] = float("nan")
        for device in DEVICES:
            close(memplan.compile(Indexing(), (x, i), device=device)(x, i), Indexing()(x, i))

    def test_edges(self):
        x = torch.randn(3, 11)
        x[1, 3], x[1, 1] = float("nan"), float("inf")
        for device in DEVICES:
            close(memplan.compile(Edges(), (x,), device=device)(x), Edges()(x))

    def test_an_export_is_compiled_from_its_file(self):
        model, x = torch.nn.Linear(5, 3), torch.randn(2, 5)
        with tempfile.TemporaryDirectory() as folder:
            memplan.export(model, (x,), path=f"{folder}/model.mlirbc")
            close(memplan.compile(f"{folder}/model.mlirbc")(x), model(x))

    def test_strides(self):
        x = torch.randn(2, 4, 5, 6)
        close(memplan.compile(Strides(), (x,), target="cpu")(x), Strides()(x))

    def test_constants_that_torch_mlir_folds(self):
        for value in (0.25, -2.5, 3, -7, True, False):
            model = Folded(value)
            actual = memplan.compile(model, (torch.ones(3),), target="cpu")(torch.ones(3))
            close(dict(zip(model.names, actual, strict=True)), model.compute())

    def test_state(self):
        auto = torch.export.Dim.AUTO
        first = torch.randn(2, 3, 4), torch.arange(3), torch.ones(5)
        second = torch.randn(2, 1, 4), torch.tensor([7]), torch.ones(9)
        shapes = {1: auto}, {0: auto}, {0: auto}
        for device in DEVICES:
            model = Caches()
            run = memplan.compile(copy.deepcopy(model), first, dynamic_shapes=shapes, device=device)
            for inputs in (first, second):
                close(run(*inputs), model(*inputs))
            with self.assertRaises(memplan.Error):
                run(second[0], torch.tensor([1700]), second[2])
            for name, value in run.read_state().items():
                close(torch.from_numpy(value), getattr(model, name))

    @torch.no_grad()
    def test_dynamic_language_models(self):
        length = ({1: torch.export.Dim.DYNAMIC(max=200)},)
        for config in (
            transformers.LlamaConfig(**SMALL, **SHAPE, **GROUPED),
            transformers.Qwen2Config(**SMALL, **SHAPE, **GROUPED),
            transformers.GPT2Config(**SMALL, **SHAPE),
        ):
            model = transformers.AutoModelForCausalLM.from_config(config).eval()
            for device in DEVICES:
                example = (torch.randint(99, (1, 7)),)
                run = memplan.compile(model, example, dynamic_shapes=length, device=device)
                self.assertEqual(run.plan.unplanned, [])
                for tokens in (1, 18, 131):
                    x = torch.randint(99, (1, tokens))
                    close(run(x), model(x).logits)

    def test_backend_and_gradients(self):
        layers = torch.nn.Conv2d(2, 8, 3), torch.nn.ReLU(), torch.nn.MaxPool2d(2)
        model = torch.nn.Sequential(*layers, torch.nn.Flatten(), torch.nn.Linear(72, 4))
        compiled = torch.compile(model, backend=memplan._dynamo.backend)
        for batch in (2, 3):
            x, y = torch.randn(batch, 2, 8, 8), torch.randint(4, (batch,))
            losses = (torch.nn.functional.cross_entropy(it(x), y) for it in (compiled, model))
            close(*(torch.autograd.grad(loss, list(model.parameters())) for loss in losses))


sys.exit(unittest.main())
