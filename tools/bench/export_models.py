"""Exports the benchmark's models from PyTorch, once, for MemPlan and for ONNX Runtime.

NAME.mlirbc and NAME.onnx hold a model, NAME.input.npy its argument, and NAME.expected.npy PyTorch's
result. That file is written last, so it marks an export as whole.
"""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import timm
import torch
import transformers

import memplan

TOKENS = 128

Example = tuple[torch.nn.Module, torch.Tensor]


class FirstOutput(torch.nn.Module):
    """A model from `transformers` returns a record, and an export must return tensors."""

    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.model(x)[0]


def load_resnet(name: str) -> Example:
    return timm.create_model(name, pretrained=True), torch.randn(1, 3, 224, 224)


def load_mobilenet() -> Example:
    """Random weights. A pass in training mode gives the batch norms real statistics."""
    model = timm.create_model("mobilenetv2_100")
    for part in model.modules():
        if isinstance(part, torch.nn.BatchNorm2d):
            part.momentum = None
            torch.nn.init.uniform_(part.weight, 0.5, 1.5)
            torch.nn.init.normal_(part.bias, 0.5, 0.2)
    model(torch.randn(4, 3, 224, 224))
    return model, torch.randn(1, 3, 224, 224)


def with_tokens(model: transformers.PreTrainedModel) -> Example:
    return FirstOutput(model), torch.randint(model.config.vocab_size, (1, TOKENS))


MODELS: dict[str, Callable[[], Example]] = {
    "resnet18": lambda: load_resnet("resnet18.a1_in1k"),
    "resnet50": lambda: load_resnet("resnet50.a1_in1k"),
    "mobilenetv2": load_mobilenet,
    "minilm": lambda: with_tokens(
        transformers.AutoModel.from_pretrained(
            "sentence-transformers/all-MiniLM-L6-v2", add_pooling_layer=False
        )
    ),
    "distilgpt2": lambda: with_tokens(
        transformers.AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2", use_cache=False)
    ),
}


@torch.no_grad()
def export_model(name: str, folder: Path) -> None:
    torch.manual_seed(0)
    model, x = MODELS[name]()
    model.eval()
    memplan.export(model, (x,), path=folder / f"{name}.mlirbc")
    torch.onnx.export(model, (x,), folder / f"{name}.onnx", verbose=False)
    np.save(folder / f"{name}.input.npy", x.numpy())
    np.save(folder / f"{name}.expected.npy", model(x).numpy())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="+", choices=MODELS)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for name in arguments.names:
        print(f"exporting {name}", file=sys.stderr)
        export_model(name, arguments.folder)


if __name__ == "__main__":
    main()
