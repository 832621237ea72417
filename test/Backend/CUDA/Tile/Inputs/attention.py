"""usage: attention.py ELEMENT KEY_HEADS GROUP ROWS KEYS DEPTH WIDTH [FEATURE]...

Prints attention, spelt with these features. ROWS and KEYS may be `?`.
"""

import sys

element, heads, group, rows, keys, depth, width, *features = sys.argv[1:]
SIZES = dict(zip("hgijde", (heads, group, rows, keys, depth, width), strict=True))
ARGUMENTS = {"q": "hgid", "k": "hjd", "v": "hje" if "turned" not in features else "hej"}
ARGUMENTS |= {"bias": "ij"} if "bias" in features else {}
types = {}
lines = []


def spell(indices, kind):
    return "tensor<" + "x".join([*(SIZES[it] for it in indices), kind]) + ">"


def apply(name, indices, kind, inputs, body, initial=None):
    """Inputs are %a0, %a1 and so on, the output is %out, and the result is %r."""
    result = spell(indices, kind)
    sizes = ", ".join(f"%size_{it}" for it in indices if SIZES[it] == "?")
    lines.append(f"%{name}_out = tensor.empty({sizes}) : {result}")
    output = f"%{name}_out"
    if initial:
        number = f"{initial} : {kind}" if kind != "i1" else initial
        lines.append(f"%{name}_0 = arith.constant {number}")
        operands = f"ins(%{name}_0 : {kind}) outs({output} : {result})"
        lines.append(f"%{name}_in = linalg.fill {operands} -> {result}")
        output = f"%{name}_in"
    loops = list(dict.fromkeys(indices + "".join(types[it][0] for it in inputs)))
    maps = [*(types[it][0] for it in inputs), indices]
    maps = ", ".join(f"affine_map<({', '.join(loops)}) -> ({', '.join(it)})>" for it in maps)
    kinds = ", ".join('"parallel"' if it in indices else '"reduction"' for it in loops)
    parameters = "".join(f"%a{n}: {types[it][1]}, " for n, it in enumerate(inputs))
    lines.append(
        f"%{name} = linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}} "
        f"ins({', '.join('%' + it for it in inputs)} : "
        f"{', '.join(spell(*types[it]) for it in inputs)}) outs({output} : {result}) {{"
        f"^bb0({parameters}%out: {kind}):"
    )
    lines.extend(it if ":" in it else f"{it} : f32" for it in body.split("; "))
    lines.append(f"linalg.yield %r : {kind} }} -> {result}")
    types[name] = indices, kind


def widen(name):
    if element == "f32":
        return ""
    apply(f"{name}32", types[name][0], "f32", [name], f"%r = arith.extf %a0 : {element} to f32")
    return "32"


for name, indices in ARGUMENTS.items():
    types[name] = indices, element
lines.append("%c1 = arith.constant 1 : index\n%c2 = arith.constant 2 : index")
lines.append(f"%size_i = tensor.dim %q, %c2 : {spell(*types['q'])}")
lines.append(f"%size_j = tensor.dim %k, %c1 : {spell(*types['k'])}")
q, k, v, *bias = (name + widen(name) for name in ARGUMENTS)
PRODUCT = "%p = arith.mulf %a0, %a1; %r = arith.addf %out, %p"
SCALED = "%c = arith.constant 0.75; %b = arith.mulf %a0, %c; " + PRODUCT.replace("%a0", "%b")
NEVER = "0xFF800000"

apply("s", "hgij", "f32", [q, k], SCALED if "scaled" in features else PRODUCT, "0.0")
logits = "s"
if bias:
    apply("biased", "hgij", "f32", [logits, *bias], "%r = arith.addf %a0, %a1")
    logits = "biased"
if "causal" in features or "safe" in features:
    # With `safe`, the first row sees no key at all.
    test = "ult" if "safe" in features else "ule"
    mask = (
        "%i = linalg.index 2 : index; %j = linalg.index 3 : index; "
        f"%seen = arith.cmpi {test}, %j, %i : index; %never = arith.constant {NEVER}; "
        "%r = arith.select %seen, %a0, %never"
    )
    apply("masked", "hgij", "f32", [logits], mask)
    logits = "masked"
apply("most", "hgi", "f32", [logits], "%r = arith.maximumf %a0, %out", NEVER)
apply("e", "hgij", "f32", [logits, "most"], "%d = arith.subf %a0, %a1; %r = math.exp %d")
apply("sum", "hgi", "f32", ["e"], "%r = arith.addf %a0, %out", "0.0")
apply("w", "hgij", "f32", ["e", "sum"], "%r = arith.divf %a0, %a1")
weights = "w"
if "safe" in features:
    body = f"%n = arith.constant {NEVER}; %is = arith.cmpf oeq, %a0, %n; "
    body += "%r = arith.andi %is, %out : i1"
    apply("none", "hgi", "i1", [logits], body, "true")
    body = "%z = arith.constant 0.0; %r = arith.select %a0, %z, %a1"
    apply("safe", "hgij", "f32", ["none", weights], body)
    weights = "safe"
apply("o", "hgie", "f32", [weights, v], PRODUCT, "0.0")
results = ["o"]
if "narrow" in features:
    apply("narrow", "hgie", element, ["o"], f"%r = arith.truncf %a0 : f32 to {element}")
    results = ["narrow"]
if "weights" in features:
    results.append(weights)

parameters = ", ".join(f"%{name}: {spell(*types[name])}" for name in ARGUMENTS)
returned = ", ".join(spell(*types[it]) for it in results)
print(f"func.func @main({parameters}) -> ({returned}) {{")
print(*lines, sep="\n")
print(f"return {', '.join('%' + it for it in results)} : {returned}\n}}")
