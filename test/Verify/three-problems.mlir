// Overflow, an address that does not fit its field, and too few bytes are told
// apart through the whole pipeline, and nothing else counts as any of them.
// RUN: split-file %s %t
// DEFINE: %{options} =
// DEFINE: %{place} = memplan-opt --memplan-place='shrink=none %{options}'

//--- stale.mlir
// 11 KiB plans although an imported summary says 8 KiB, which stays dropped.
// RUN: %{place} %t/stale.mlir 2>&1 | FileCheck %s --check-prefix=STALE
// STALE:     warning: dropping the capacity of 8192 bytes
// STALE:     module
// STALE-NOT: capacity
// STALE:     memplan.summary @workspace for @main {{.*}} peak = 11264
// STALE-NOT: capacity
// RUN: %{place} %t/stale.mlir --emit-bytecode | memplan-opt --memplan-append --memplan-verify | FileCheck %s --check-prefix=KEPT
// KEPT: memplan.summary @workspace for @main {{.*}} live_bound = 11264 : i64, optimal, peak = 11264
memplan.pool @workspace
memplan.summary @workspace {peak = 0, capacity = 8192}
func.func @main(%x: i8) {
  %a = memref.alloc() : memref<11264xi8>
  linalg.fill ins(%x : i8) outs(%a : memref<11264xi8>)
  return
}

//--- corrupt.mlir
// RUN: not %{place} %t/corrupt.mlir --split-input-file 2>&1 | FileCheck %s --check-prefix=CORRUPT
// CORRUPT: error: [corrupt-summary] the summary of @workspace has a negative peak of -1
// CORRUPT: error: [corrupt-summary] the summary of @workspace ends above 2^63 - 1
memplan.pool @workspace
memplan.summary @workspace {peak = -1}
// -----
memplan.pool @workspace
memplan.summary @workspace {base = 9223372036854775807, peak = 1}

//--- large.mlir
// RUN: %{place} %t/large.mlir | FileCheck %s --check-prefix=LARGE
// LARGE: peak = 17179869184
// REDEFINE: %{options} = address-max=0xffffffff
// RUN: not %{place} %t/large.mlir 2>&1 | FileCheck %s --check-prefix=NARROW
// NARROW: error: [address-unrepresentable] buffer memref<65536x65536xf32> needs 17179869184 bytes
func.func @main(%x: f32) {
  %a = memref.alloc() : memref<65536x65536xf32>
  linalg.fill ins(%x : f32) outs(%a : memref<65536x65536xf32>)
  return
}

//--- huge.mlir
// RUN: not %{place} %t/huge.mlir 2>&1 | FileCheck %s --check-prefix=HUGE
// HUGE: error: [arithmetic-overflow] buffer memref<4294967296x4294967296xf32> needs more than 2^63 - 1 bytes
func.func @main(%x: f32) {
  %a = memref.alloc() : memref<4294967296x4294967296xf32>
  linalg.fill ins(%x : f32) outs(%a : memref<4294967296x4294967296xf32>)
  return
}

//--- rounded.mlir
// REDEFINE: %{options} = granule=10 address-max=29
// RUN: not %{place} %t/rounded.mlir 2>&1 | FileCheck %s --check-prefix=ROUNDED
// ROUNDED: error: [address-unrepresentable] buffer memref<27xi8> needs 27 bytes, 30 after rounding to 10, at offset 0; it spans addresses [0, 30), the largest encodable address is 29
// REDEFINE: %{options} = granule=10 address-max=30
// RUN: %{place} %t/rounded.mlir -o /dev/null
func.func @main(%x: i8) {
  %a = memref.alloc() : memref<27xi8>
  linalg.fill ins(%x : i8) outs(%a : memref<27xi8>)
  return
}

//--- descriptor.mlir
// The buffer with the narrow descriptor goes low, though it is the smaller.
// REDEFINE: %{options} =
// RUN: %{place} %t/descriptor.mlir | FileCheck %s --check-prefix=LOW
// LOW: memplan.interval @workspace at 64 {{.*}} memref<4096xi8>
// LOW: memplan.interval @workspace at 0 {{.*}} memref<64xi8>
func.func private @device(memref<4096xi8> {memplan.access = "write"}, i64 {memplan.access = "write"})
func.func @main() {
  %large = memref.alloc() : memref<4096xi8>
  %small = memref.alloc() : memref<64xi8>
  %field = memplan.descriptor %small format <bits = 4, unit = 32> : memref<64xi8>
  call @device(%large, %field) : (memref<4096xi8>, i64) -> ()
  return
}

//--- three-gibibytes.mlir
// Neither a 32-bit index nor a 32-bit offset reaches the GPU for such a buffer.
// RUN: memplan compile %t/three-gibibytes.mlir --target=sm_80 --shrink=none --emit=ptx -o %t/wide.ptx
// RUN: FileCheck %s --check-prefix=WIDE --input-file=%t/wide.ptx --implicit-check-not=cvt.s64.s32 --implicit-check-not=mul.wide.s32
// WIDE: st.global
func.func @main(%x: i8, %out: memref<3221225472xi8>) {
  linalg.fill ins(%x : i8) outs(%out : memref<3221225472xi8>)
  return
}
