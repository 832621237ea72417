memplan.pool @workspace
memplan.summary @workspace {peak = 256}
memplan.appended @table in @workspace : memref<24xi8>

func.func @staged(%x: memref<16xf32>) {
  %t = memref.alloc() : memref<16xf32>
  linalg.exp ins(%x : memref<16xf32>) outs(%t : memref<16xf32>)
  linalg.log ins(%t : memref<16xf32>) outs(%x : memref<16xf32>)
  return
}
