// RUN: memplan-opt %s --split-input-file --verify-diagnostics=only-expected

// expected-error @+1 {{expected exactly one of 'bits' and 'max'}}
memplan.pool @p format <bits = 8, max = 255>

// -----

// expected-error @+1 {{[invalid-size] address format has 65 bits}}
memplan.pool @p format <bits = 65>

// -----

// expected-error @+1 {{[invalid-alignment] address format has a unit of 0}}
memplan.pool @p format <bits = 8, unit = 0>

// -----

// expected-error @+1 {{'unit' is given twice}}
memplan.pool @p format <bits = 8, unit = 2, unit = 4>

// -----

// expected-error @+1 {{[invalid-alignment] pool @p has a granule of 0}}
memplan.pool @p granule 0

// -----

// expected-error @+1 {{[invalid-size] pool @p has a negative base of -1}}
memplan.pool @p base -1

// -----

// expected-error @+1 {{is a host pool, which is global and has no capacity}}
memplan.pool @p host capacity 16

// -----

func.func @no_pool() {
  // expected-error @+1 {{names @no_pool, which is not a pool}}
  %a = memplan.interval @no_pool : memref<4xf32>
  return
}

// -----

memplan.pool @p space 1
func.func @wrong_space() {
  // expected-error @+1 {{which is not in the memory space of @p}}
  %a = memplan.interval @p : memref<4xf32>
  return
}

// -----

memplan.pool @p
func.func @unbounded(%n: index) {
  // expected-error @+1 {{[invalid-size] buffer memref<?xf32> has no known size}}
  %a = memplan.interval @p sizes(%n) : memref<?xf32>
  return
}

// -----

memplan.pool @p
func.func @bound_below_shape(%n: index) {
  // expected-error @+1 {{has a bound of 3}}
  %a = memplan.interval @p sizes(%n) bounds [8, 3] : memref<?x4xf32>
  return
}

// -----

memplan.pool @p
func.func @zero_alignment() {
  // expected-error @+1 {{[invalid-alignment] buffer 'a' (memref<4xf32>) has an alignment of 0}}
  %a = memplan.interval @p {alignment = 0, label = "a"} : memref<4xf32>
  return
}

// -----

memplan.pool @p
func.func @too_few_slots(%last: memref<4xf32>) {
  // expected-error @+1 {{needs more slots than the buffers that it avoids}}
  %a = memplan.interval @p avoiding(%last : memref<4xf32>) : memref<4xf32>
  return
}

// -----

memplan.pool @p
func.func @over_argument(%x: memref<4xf32>) {
  // expected-error @+1 {{can only lie over an interval of the same pool}}
  %a = memplan.interval @p over %x : memref<4xf32> : memref<4xf32>
  return
}

// -----

memplan.pool @p capacity 64
func.func @unscoped() {
  // expected-error @+1 {{must be inside a 'memplan.scope'}}
  %a = memplan.local @p : memref<4xf32>
  return
}

// -----

memplan.pool @p
func.func @local_in_global_pool() {
  memplan.scope {
    // expected-error @+1 {{needs a pool with a capacity}}
    %a = memplan.local @p : memref<4xf32>
  }
  return
}

// -----

memplan.pool @p capacity 64
func.func @outlives_scope() {
  // expected-error @+1 {{cannot yield a memref}}
  %r = memplan.scope -> memref<4xf32> {
    %a = memplan.local @p : memref<4xf32>
    memplan.yield %a : memref<4xf32>
  }
  return
}

// -----

memplan.pool @p
// expected-error @+1 {{and a value of type 'tensor<3xf32>'}}
memplan.constant @c in @p : memref<2xf32> = dense<1.0> : tensor<3xf32>

// -----

memplan.pool @p
memplan.appended @table in @p : memref<2xf32>
func.func @wrong_type() {
  // expected-error @+1 {{and @table has type 'memref<2xf32>'}}
  %a = memplan.address_of @table : memref<4xf32>
  return
}

// -----

memplan.pool @p
// expected-error @+1 {{[corrupt-summary] the summary of @p has a live bound of 9, above its peak of 8}}
memplan.summary @p {peak = 8, live_bound = 9}

// -----

func.func @box_rank(%a: memref<8x8xf32>) {
  // expected-error @+1 {{expects one box size for each dimension}}
  %map = memplan.tensor_map %a box [8] : memref<8x8xf32> -> memref<128xi8>
  return
}

// -----

// expected-error @+1 {{one entry for each dimension}}
func.func private @bounds_rank(memref<?x4xf32> {memplan.bounds = array<i64: 8>})

// -----

// expected-error @+1 {{expected 'memplan.access' to be "read", "write" or "readwrite"}}
func.func private @access(memref<4xf32> {memplan.access = "peek"})
