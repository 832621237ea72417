// RUN: rm -rf %t && mkdir %t && cd %S
// RUN: memplan plan %s --shrink=none > %t/log 2>&1
// RUN: grep -qzP 'workspace .* 4096 B' %t/log

// The fault that this guards against:
// The module says that an index has 32 bits.

module attributes {dlti.dl_spec = #dlti.dl_spec<index = 32 : i32>} {
func.func @main(%x: memref<1024xindex>) {
  %a = memref.alloc() : memref<1024xindex>
  memref.copy %x, %a : memref<1024xindex> to memref<1024xindex>
  memref.copy %a, %x : memref<1024xindex> to memref<1024xindex>
  return
}}
