// Two temporaries, on buffers.
!row = memref<1024xf32>

func.func @main(%x: !row, %y: !row {memplan.donated}) {
  %a = memref.alloc() : !row
  linalg.exp ins(%x : !row) outs(%a : !row)
  %b = memref.alloc() : !row
  linalg.add ins(%a, %x : !row, !row) outs(%b : !row)
  linalg.tanh ins(%b : !row) outs(%y : !row)
  return
}
