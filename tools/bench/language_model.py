#!/usr/bin/env python3
"""Runs the manual's language model beside llama.cpp, both with f32 weights and as many threads.

`llama-bench` must be on the PATH. Prints a Markdown table. Exits 1 if a target is missed.
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import gguf
import torch
import transformers
from harness import ROOT, Targets, print_header, print_row

EXAMPLE = ROOT / "docs/examples/language-model"
sys.path.append(str(EXAMPLE))
from build import build  # noqa: E402

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
# The lengths of the prompts, by the number of threads.
PROMPTS = {1: [512], 2: [512, 4000]}
STEPS, POSITIONS, ROUNDS = 64, 4096, 2

#: The workspace in bytes, and the tokens a second of prefill and of decoding.
Figures = tuple[int, float, float]


def write_gguf(model: Any, path: Path) -> None:
    """For timing alone: there is no vocabulary, and rotated rows are in PyTorch's order."""
    config, writer = model.config, gguf.GGUFWriter(path, "llama")
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_vocab_size(config.vocab_size)
    writer.add_tokenizer_model("none")
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for name, value in model.named_parameters():
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), value.detach().numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def run(folder: Path, *command: str | Path, given: str = "") -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, cwd=folder, input=given, capture_output=True, text=True, check=True
    )


def time_peer(folder: Path, prompt: int, threads: int) -> Figures:
    def measure(*flags: str) -> tuple[float, str]:
        common = "-m", "llm.gguf", "-t", str(threads), "-r", "1"
        result = run(folder, "llama-bench", *common, "--no-warmup", "-v", "-o", "json", *flags)
        return json.loads(result.stdout)[0]["avg_ts"], result.stderr

    prefill, log = measure("-p", str(prompt), "-n", "0")
    decode, _ = measure("-p", "0", "-n", str(STEPS), "-d", str(prompt))
    buffer = max(map(float, re.findall(r"compute buffer size = +([\d.]+) MiB", log)))
    return round(buffer * 2**20), prefill, decode


def time_ours(folder: Path, prompt: int) -> Figures:
    tokens = " ".join(str(100 + index * 37 % 9000) for index in range(prompt))
    log = run(folder, "./generate", str(STEPS), given=tokens).stderr
    workspace, prefill, decode = re.findall(r"\d[\d.]*", log)
    return int(workspace), float(prefill), float(decode)


def main() -> int:
    targets = Targets()
    model = transformers.AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32).eval()
    pairs = (f"{what}, {who}" for what in ("bytes", "prefill", "decode") for who in ("it", "ours"))
    print_header("prompt", "threads", *pairs)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_gguf(model, folder / "llm.gguf")
        for threads, prompts in PROMPTS.items():
            build(model, POSITIONS, target="cpu", threads=threads).save(folder / "llm.so")
            run(folder, "cc", "-O2", "-I.", EXAMPLE / "generate.c", "./llm.so", "-o", "generate")
            for prompt in prompts:
                rounds = [
                    (*time_peer(folder, prompt, threads), *time_ours(folder, prompt))
                    for _ in range(ROUNDS if prompt < 1000 else 1)
                ]
                best = [max(column) for column in zip(*rounds, strict=True)]
                peer, ours = best[:3], best[3:]
                cells = (round(it) for pair in zip(peer, ours, strict=True) for it in pair)
                print_row(prompt, threads, *cells)
                case = f"{prompt} tokens on {threads} threads"
                targets.expect(ours[0] < peer[0], f"{case}: the workspace")
                targets.expect(ours[1] >= 0.8 * peer[1], f"{case}: prefill")
                targets.expect(ours[2] >= peer[2], f"{case}: decoding")
    return targets.finish()


if __name__ == "__main__":
    sys.exit(main())
