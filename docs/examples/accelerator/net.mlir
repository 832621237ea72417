!matrix = memref<1024x1024xf32>

func.func @net(%x: !matrix, %y: !matrix) {
  %a = memref.alloc() {memplan.name = "a"} : !matrix
  %b = memref.alloc() {memplan.name = "b"} : !matrix
  %c = memref.alloc() {memplan.name = "c"} : !matrix
  npu.layer "norm" %x to %a rows 32 : !matrix
  npu.layer "gelu" %a to %b rows 32 : !matrix
  npu.layer "norm" %b to %c rows 32 : !matrix
  npu.layer "softmax" %c to %y rows 16 : !matrix
  return
}
