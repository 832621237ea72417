"""usage: pretrained.py NAME. Compares a pretrained model with its own framework."""

import sys

import huggingface_hub
import numpy as np
import onnxruntime
import torch
import transformers

import memplan

torch.manual_seed(0)
torch.set_grad_enabled(False)


def compare(actual, expected):
    actual = np.asarray(actual[0] if isinstance(actual, tuple) else actual)
    error = np.linalg.norm(actual - np.asarray(expected)) / np.linalg.norm(expected)
    print(f"{sys.argv[1]}: an error of {error:.1e}")
    assert error < 1e-4


def check(model, x):
    run = memplan.compile(model.eval(), (x,), target="cpu", require_planned=True)
    compare(run(x), model(x)[0])


def load(name, kind="AutoModel", **options):
    return getattr(transformers, kind).from_pretrained(name, **options)


def resnet():
    model = load("microsoft/resnet-50", "AutoModelForImageClassification")
    check(model, torch.randn(1, 3, 224, 224))


def minilm():
    check(load("sentence-transformers/all-MiniLM-L6-v2"), torch.randint(30000, (2, 77)))


def vit():
    model = load("google/vit-base-patch16-224", "AutoModelForImageClassification")
    check(model, torch.randn(1, 3, 224, 224))


def whisper():
    check(load("openai/whisper-tiny").encoder, torch.randn(1, 80, 3000))


def detr():
    model = load("facebook/detr-resnet-50", "AutoModelForObjectDetection")
    check(model, torch.randn(1, 3, 320, 416))


def distilgpt2():
    model = load("distilbert/distilgpt2", "AutoModelForCausalLM", use_cache=False)
    length = ({1: torch.export.Dim.DYNAMIC(max=1024)},)
    example = (torch.randint(50000, (1, 9)),)
    run = memplan.compile(model, example, dynamic_shapes=length, target="cpu", require_planned=True)
    for tokens in (1, 33, 700):
        x = torch.randint(50000, (1, tokens))
        compare(run(x), model(x).logits)


def onnx():
    path = huggingface_hub.hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    run, session = memplan.compile(path, target="cpu"), onnxruntime.InferenceSession(path)
    for shape in ((1, 5), (3, 70)):
        tokens = torch.randint(30000, shape).numpy()
        feed = {"input_ids": tokens, "attention_mask": tokens.clip(0, 9000) // 9000}
        feed["token_type_ids"] = tokens % 2
        compare(run(**feed), session.run(None, feed)[0])


globals()[sys.argv[1]]()
