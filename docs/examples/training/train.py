"""Trains a small model with AdamW in a fixed workspace, and compares its losses with PyTorch's."""

import copy

import torch
from torch.fx.experimental.proxy_tensor import make_fx

import memplan

RATE, BETAS, DECAY, EPSILON = 1e-3, (0.9, 0.999), 1e-2, 1e-8


class Step(torch.nn.Module):
    """One step of training. The parameters and moments are buffers, so they become state."""

    def __init__(self, model: torch.nn.Module, x: torch.Tensor, y: torch.Tensor) -> None:
        super().__init__()
        parameters = {name: value.detach() for name, value in model.named_parameters()}

        def loss(values: list[torch.Tensor], x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
            logits = torch.func.functional_call(
                model, dict(zip(parameters, values, strict=True)), x
            )
            return torch.nn.functional.cross_entropy(logits, y)

        self.gradients = make_fx(torch.func.grad_and_value(loss))([*parameters.values()], x, y)
        self.numbers = range(len(parameters))
        for number, value in enumerate(parameters.values()):
            self.register_buffer(f"value{number}", value.clone())
            self.register_buffer(f"mean{number}", torch.zeros_like(value))
            self.register_buffer(f"square{number}", torch.zeros_like(value))
        self.register_buffer("steps", torch.zeros(()))

    def forward(self, x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
        gradients, loss = self.gradients([self.get_buffer(f"value{n}") for n in self.numbers], x, y)
        steps = self.steps.add_(1)
        for number, gradient in enumerate(gradients):
            value, mean, square = (
                self.get_buffer(f"{name}{number}") for name in ("value", "mean", "square")
            )
            mean.lerp_(gradient, 1 - BETAS[0])
            square.lerp_(gradient * gradient, 1 - BETAS[1])
            scale = (square / (1 - BETAS[1] ** steps)).sqrt() + EPSILON
            value.mul_(1 - RATE * DECAY).sub_(RATE * mean / (1 - BETAS[0] ** steps) / scale)
        return loss


def main() -> None:
    torch.manual_seed(0)
    widths = [32, *[128] * 6]
    layers = [torch.nn.Linear(a, b) for a, b in zip(widths, widths[1:], strict=False)]
    model = torch.nn.Sequential(*(it for layer in layers for it in (layer, torch.nn.GELU())))
    model.append(torch.nn.Linear(128, 10))
    batches = [(x, x[:, :10].argmax(1)) for x in torch.randn(100, 512, 32)]

    step = Step(copy.deepcopy(model), *batches[0])
    run = memplan.compile(step, batches[0], target="cpu", threads=1, capacity="1536KiB")
    print(run.plan)

    optimizer = torch.optim.AdamW(model.parameters(), RATE, BETAS, EPSILON, DECAY)
    for x, y in batches:
        optimizer.zero_grad()
        ours, theirs = run(x, y), torch.nn.functional.cross_entropy(model(x), y)
        theirs.backward()
        optimizer.step()
        torch.testing.assert_close(ours, theirs.detach(), rtol=1e-3, atol=0)
    print(f"all {len(batches)} losses match; the last is {ours:.2f}")


if __name__ == "__main__":
    main()
