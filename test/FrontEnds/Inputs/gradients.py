"""JAX's gradients match at every level, on the CPU and in the simulator."""

import itertools

import jax
import jax.numpy as jnp
import numpy as np

import memplan

random = np.random.default_rng(0)


def make(*shape):
    return jnp.asarray(random.standard_normal(shape, np.float32) / np.sqrt(shape[0]), jnp.float32)


def attend(layers, x):
    for layer in layers:
        q, k, v = ((x @ layer[name]).reshape(-1, 2, 8) for name in "qkv")
        scores = jnp.where(jnp.tri(len(x), dtype=bool), jnp.einsum("ihd,jhd->hij", q, k), -1e9)
        x = x + jnp.einsum("hij,jhd->ihd", jax.nn.softmax(scores), v).reshape(x.shape)
        x = x + jax.nn.gelu(x @ layer["up"], approximate=False) @ layer["up"].T
    return (x**2).mean()


def convolve(filters, x):
    for weights in filters:
        x = jax.nn.relu(jax.lax.conv(x, weights, (1, 1), "SAME"))
    return (x**2).mean()


layers = [{"up": make(16, 64)} | {name: make(16, 16) for name in "qkv"} for _ in range(3)]
cases = {
    attend: (layers, make(96, 16)),
    convolve: ([make(6, 6, 3, 3) for _ in range(5)], make(2, 6, 20, 20)),
}
for (loss, inputs), level, device in itertools.product(
    cases.items(), ("none", "free", "max"), ("cpu", "sim")
):
    run = memplan.compile(jax.grad(loss), inputs, shrink=level, device=device)
    print(loss.__name__, level, device, run.plan.workspace_bytes)
    for ours, theirs in zip(run(*inputs), jax.tree.leaves(jax.grad(loss)(*inputs)), strict=True):
        assert np.linalg.norm(ours - theirs) < 1e-4 * np.linalg.norm(theirs)
