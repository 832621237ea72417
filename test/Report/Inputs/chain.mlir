// a and c are never live together, and b is live with each.

func.func private @keep(memref<3xi8>)
memref.global "private" constant @table : memref<100xf32> = dense<1.0>

func.func @chain(%out: memref<100xf32>) {
  %table = memref.get_global @table : memref<100xf32>
  %a = memref.alloc() {memplan.name = "a"} : memref<100xf32>
  %b = memref.alloc() {memplan.name = "</script><img src=x onerror=\"document.title='run'\"> \FF"} : memref<100xf32>
  %c = memref.alloc() {memplan.name = "c"} : memref<100xf32>
  linalg.exp ins(%table : memref<100xf32>) outs(%a : memref<100xf32>)
  linalg.tanh ins(%a : memref<100xf32>) outs(%b : memref<100xf32>)
  linalg.log ins(%b : memref<100xf32>) outs(%c : memref<100xf32>)
  linalg.abs ins(%c : memref<100xf32>) outs(%out : memref<100xf32>)
  %left = memref.alloc() {memplan.unplanned = "the <b>author</b> said so"} : memref<3xi8>
  func.call @keep(%left) : (memref<3xi8>) -> ()
  return
}
