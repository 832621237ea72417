"""JAX's scatters, sorts and control flow match JAX, on the CPU and in the simulator."""

import sys

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

import memplan

random = np.random.default_rng(0)
table = jnp.asarray(random.standard_normal((10, 6), np.float32))
square = table[:6] / 3
tokens = jnp.array([[1, 9, 1], [-2, 0, 1]])
labels = jnp.asarray(random.integers(6, size=(10, 1)))
wild = jnp.array([3, 10, -11, 3, 2**31 - 1])
extreme = jnp.array([np.nan, np.inf, -np.inf, -1.5, 127.9, 255.5, 2.0**31, 3e9, -3e9])
pixels = jnp.uint8([0, 127, 128, 255])
odd = table.at[2, 1].set(np.nan).at[3, :2].set(jnp.array([0.0, -0.0])).at[4, 3].set(-np.inf)


def cross_entropy(logits, labels):
    return -jnp.take_along_axis(jax.nn.log_softmax(logits), labels, 1).mean()


def recur(weights, steps):
    return lax.scan(lambda h, x: (jnp.tanh(weights @ h + x),) * 2, steps[0], steps)[1].sum()


def pool(x, window=(3, 2)):
    return (lax.reduce_window(x, -np.inf, lax.max, window, (2, 2), "SAME") ** 2).sum()


def double(x):
    return lax.while_loop(lambda it: jnp.abs(it).sum() < 1000, lambda it: 2 * it.T, x)


def choose(at, x):
    return lax.switch(at, [jnp.sin, lambda it: it @ it, lambda it: it], x)


CASES = {
    "embedding": (jax.grad(lambda table, at: (table[at] ** 2).sum()), table, tokens),
    "cross entropy": (jax.grad(cross_entropy), table, labels),
    "out of bounds": (lambda x, at: x.at[at].add(x[:5]), table, wild),
    "set": (lambda x, at: x.at[at[0], 1:4].set(x[:2, :3][0]), table, tokens[:, :2]),
    "points": (lambda x, at: x.at[at[0], at[1]].max(x[0, :3]), table, tokens),
    "one": (lambda x, at: x.at[:, at].multiply(3), table, jnp.int32(4)),
    "counts": (lambda at: jnp.bincount(at.ravel(), length=4), labels),
    "unsigned": (lambda x, at: x.at[at].min(7), wild.astype("uint32"), jnp.uint8([1, 2, 200])),
    "batched": (jax.vmap(lambda x, at: x.at[at].add(1.0), (1, 0)), table, labels[:6]),
    "pool": (jax.grad(pool), table.round()),
    "pool apart": (jax.grad(lambda x: pool(x, (2, 2))), table[:9, :5].round()),
    "sort": (lambda x: (jnp.sort(x, 0), jnp.argsort(x, descending=True)), odd),
    "sort unsigned": (jnp.sort, wild.astype("uint32")),
    "saturate": (lambda x: [x.astype(it) for it in ("int8", "uint8", "int32", "uint32")], extreme),
    "unsigned product": (lambda x: jnp.dot(x, x, preferred_element_type="int32"), pixels),
    "sum of integers": (jnp.cumsum, wild),
    "checkpoint": (
        jax.grad(lambda x: jax.checkpoint(lambda it: jnp.sin(it @ it))(x).sum()),
        square,
    ),
    "top k": (lambda x: lax.top_k(x, 3), odd),
    "scan": (jax.grad(recur), square, table),
    "while": (double, square),
    "cond": (lambda x: lax.cond(x.sum() > 0, jnp.sin, lambda it: -it, x), table),
    **{f"switch {at}": (choose, jnp.int32(at), square) for at in (0, 1, 5)},
    "dropout": (
        lambda key, x: x * jax.random.bernoulli(key, 0.5, x.shape),
        jnp.uint32([0, 7]),
        table,
    ),
}

for name in sys.argv[1:] or CASES:
    function, *inputs = CASES[name]
    for device in ("cpu", "sim"):
        print(name, device, flush=True)
        results = memplan.compile(function, inputs, device=device)(*inputs)
        pairs = zip(*map(jax.tree.leaves, (results, function(*inputs))), strict=True)
        for ours, theirs in pairs:
            np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-5, strict=True)
