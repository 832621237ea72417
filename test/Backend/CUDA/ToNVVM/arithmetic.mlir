// RUN: memplan run %s --device=sim --check | FileCheck %s
// RUN: memplan run %s --device=cpu --check | FileCheck %s

// Ops that have no single instruction, against the stock lowering.

// CHECK-COUNT-5: check passed
// CHECK-NOT: NaN

!floats = tensor<40xf32>
!integers = tensor<40xi32>
!points = tensor<40xcomplex<f32>>

func.func @main(%x: !floats, %n: !integers, %h: tensor<40xf16>, %b: tensor<40xbf16>, %z: !points)
    -> (!floats, !integers, tensor<40xf16>, tensor<40xbf16>, !points) {
  %exponents = arith.extsi %n : !integers to tensor<40xi64>
  %power = math.fpowi %x, %exponents : !floats, tensor<40xi64>
  %cubes = arith.constant dense<3> : tensor<40xi64>
  %cube = math.fpowi %power, %cubes : !floats, tensor<40xi64>
  %erf = math.erf %x : !floats
  %angle = math.atan2 %erf, %cube : !floats
  %top = math.exp %x : !floats
  %clamped = math.clampf %angle to [%x, %top] : !floats
  %floats = math.expm1 %clamped : !floats

  %twos = arith.constant dense<-2> : !integers
  %raised = math.ipowi %twos, %n : !integers
  %integers = arith.ceildivsi %raised, %n : !integers

  %halves = math.tanh %h : tensor<40xf16>
  %bfloats = math.exp %b : tensor<40xbf16>

  %empty = tensor.empty() : !points
  %points = linalg.map ins(%z : !points) outs(%empty : !points) (%in: complex<f32>, %out: complex<f32>) {
    %grown = complex.exp %in : complex<f32>
    %ratio = complex.div %in, %grown : complex<f32>
    linalg.yield %ratio : complex<f32>
  }
  return %floats, %integers, %halves, %bfloats, %points
      : !floats, !integers, tensor<40xf16>, tensor<40xbf16>, !points
}
