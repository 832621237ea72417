!matrix = memref<1024x1024xf32>

func.func @net(%x: !matrix, %y: !matrix) {
  %a = memref.alloc() {memplan.name = "a"} : !matrix
  %b = memref.alloc() {memplan.name = "b"} : !matrix
  %c = memref.alloc() {memplan.name = "c"} : !matrix
  npu.layer "norm" %x to %a : !matrix, !matrix
  npu.layer "gelu" %a to %b : !matrix, !matrix
  linalg.mul ins(%b, %x : !matrix, !matrix) outs(%c : !matrix)
  npu.layer "softmax" %c to %y : !matrix, !matrix
  return
}
