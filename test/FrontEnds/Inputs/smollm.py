"""usage: smollm.py LENGTH... Writes prompts, and the tokens that PyTorch greedily adds to them."""

import sys
from pathlib import Path

import torch
import transformers

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
model = transformers.AutoModelForCausalLM.from_pretrained(NAME, dtype=torch.float32)
text = Path(transformers.generation.utils.__file__).read_text()
tokens = transformers.AutoTokenizer.from_pretrained(NAME)(text, return_tensors="pt").input_ids
for length in map(int, sys.argv[1:]):
    prompt = tokens[:, 2000 : 2000 + length]
    whole = model.generate(prompt, max_new_tokens=64, do_sample=False, eos_token_id=None)
    for suffix, part in (("prompt", prompt[0]), ("tokens", whole[0, length:])):
        Path(f"{length}.{suffix}").write_text("".join(f"{token}\n" for token in part.tolist()))
