"""Takes a Llama-style model from Hugging Face to one library, with prefill and decode."""

import argparse
from typing import Any

import torch
import transformers

import memplan


class Cache(torch.nn.Module):
    """Keys and values. MemPlan makes state of the buffers that a module writes."""

    def __init__(self, model: Any, positions: int) -> None:
        super().__init__()
        shape = (1, model.config.num_key_value_heads, positions, model.config.head_dim)
        for layer in range(model.config.num_hidden_layers):
            for name in ("keys", "values"):
                self.register_buffer(f"{name}{layer}", torch.zeros(shape, dtype=model.dtype))
        self.first = 0

    def update(self, keys: Any, values: Any, layer: int, **_: Any) -> list[Any]:
        """Stores the new rows, and gives all so far. The model's attention calls this."""
        end = self.first + keys.shape[2]
        seen = []
        for name, rows in (("keys", keys), ("values", values)):
            buffer = self.get_buffer(f"{name}{layer}")
            buffer[:, :, self.first : end] = rows
            seen.append(rows if isinstance(self.first, int) else buffer[:, :, :end])
        return seen


class Prefill(torch.nn.Module):
    """Starts a text with `tokens`, and gives the logits of the next one."""

    def __init__(self, model: Any, cache: Cache) -> None:
        super().__init__()
        self.model, self.cache = model, cache

    def step(self, tokens: Any, first: Any) -> Any:
        body = self.model.model
        hidden = body.embed_tokens(tokens)
        angles = body.rotary_emb(hidden, first + torch.arange(tokens.shape[1])[None])
        self.cache.first = first
        for layer in body.layers:
            hidden = layer(hidden, position_embeddings=angles, past_key_values=self.cache)
        self.cache.first = 0
        return self.model.lm_head(body.norm(hidden[:, -1]))

    def forward(self, tokens: Any) -> Any:
        return self.step(tokens, 0)


class Decode(Prefill):
    """Takes the whole text, of which only the last token is new: its length is the position."""

    def forward(self, tokens: Any) -> Any:
        return self.step(tokens[:, -1:], tokens.shape[1] - 1)


def build(model: Any, positions: int, **options: Any) -> memplan.Model:
    cache = Cache(model, positions)
    entries = {"prefill": Prefill(model, cache), "decode": Decode(model, cache)}
    example = (torch.zeros((1, 7), dtype=torch.int64),)
    length = ({1: torch.export.Dim.DYNAMIC(max=positions)},)
    return memplan.compile(
        entries,
        dict.fromkeys(entries, example),
        dynamic_shapes=dict.fromkeys(entries, length),
        **options,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--positions", type=int, default=4096)
    parser.add_argument("--target", default="cpu")
    parser.add_argument("--output", default="llm.so")
    arguments = parser.parse_args()
    model = transformers.AutoModelForCausalLM.from_pretrained(arguments.model, dtype=torch.float32)
    compiled = build(model.eval(), arguments.positions, target=arguments.target)
    compiled.save(arguments.output)
    print(compiled.plan)


if __name__ == "__main__":
    main()
