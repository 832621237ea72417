"""Exports a pretrained model, runs it with `memplan run`, and compares with PyTorch.

Options that this script does not know go to `memplan run`.
"""

import argparse
import sys
from pathlib import Path

import torch
import transformers
from export import export, run

TOLERANCE = 1e-4
PROMPT = "The quickest way to run out of memory is"


class Logits(torch.nn.Module):
    """A model from `transformers` returns a record, and an export must return tensors."""

    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.model(x).logits


def load_resnet() -> tuple[torch.nn.Module, torch.Tensor]:
    model = transformers.AutoModelForImageClassification.from_pretrained("microsoft/resnet-50")
    return model, torch.randn(1, 3, 224, 224, generator=torch.Generator().manual_seed(0))


def load_gpt() -> tuple[torch.nn.Module, torch.Tensor]:
    name = "distilbert/distilgpt2"
    model = transformers.AutoModelForCausalLM.from_pretrained(name, use_cache=False)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    return model, tokenizer(PROMPT, return_tensors="pt").input_ids


MODELS = {"resnet-50": load_resnet, "distilgpt2": load_gpt}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("model", choices=MODELS)
    arguments, options = parser.parse_known_args()

    model, x = MODELS[arguments.model]()
    module = Logits(model).eval()
    with torch.no_grad():
        expected = module(x)
    path = Path(f"{arguments.model}.mlir")
    export(module, [x], path)
    actual = run(path, [x], options)

    error = float((actual - expected).norm() / expected.norm())
    agree = torch.equal(actual.argmax(-1), expected.argmax(-1))
    print(f"relative error against PyTorch: {error:.1e}, allowed {TOLERANCE:.0e}")
    print(f"the likeliest outputs {'agree' if agree else 'differ'}")
    return 0 if error <= TOLERANCE and agree else 1


if __name__ == "__main__":
    sys.exit(main())
