"""usage: product.py ELEMENT M N K MAPS. Prints relu(a b + bias), with MAPS such as mk,nk."""

import sys

element, *sizes, maps = sys.argv[1:]
size = dict(zip("mnk", sizes, strict=True))
lhs, rhs = (f"memref<{size[it[0]]}x{size[it[1]]}x{element}>" for it in maps.split(","))
out, bias = f"memref<{size['m']}x{size['n']}xf32>", f"memref<{size['n']}xf32>"
maps = ", ".join(f"affine_map<(m, n, k) -> ({it[0]}, {it[1]})>" for it in [*maps.split(","), "mn"])
print(f"""func.func @main(%a: {lhs}, %b: {rhs}, %bias: {bias}, %c: {out}) {{
  linalg.broadcast ins(%bias : {bias}) outs(%c : {out}) dimensions = [0]
  linalg.matmul indexing_maps = [{maps}] ins(%a, %b : {lhs}, {rhs}) outs(%c : {out})
  linalg.map ins(%c : {out}) outs(%c : {out}) (%x: f32, %old: f32) {{
    %zero = arith.constant 0.0 : f32
    %r = arith.maximumf %x, %zero : f32
    linalg.yield %r : f32
  }}
  return
}}""")
