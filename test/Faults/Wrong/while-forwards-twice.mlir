// RUN: rm -rf %t && mkdir %t && cd %S
// RUN: memplan run %s --device=cpu --input=4 > %t/log 2>&1
// RUN: grep -qzP '= 9\b' %t/log
// RUN: memplan run %s --device=sim --target=sm_80 --input=4 > %t/log 2>&1
// RUN: grep -qzP '= 9\b' %t/log

// The fault that this guards against:
// Gives 300, in the reference too.

func.func @main(%n: i32) -> tensor<1xi32> {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %big = arith.constant 100 : i32
  %r:3 = scf.while (%i = %zero, %sum = %zero) : (i32, i32) -> (i32, i32, i32) {
    %go = arith.cmpi slt, %i, %n : i32
    %next = scf.if %go -> i32 {
      %j = arith.muli %i, %i : i32
      %k = arith.addi %j, %one : i32
      %l = arith.divsi %k, %n : i32
      %m = arith.addi %l, %k : i32
      scf.yield %m : i32
    } else {
      scf.yield %big : i32
    }
    scf.condition(%go) %next, %next, %sum : i32, i32, i32
  } do {
  ^bb0(%a: i32, %b: i32, %s: i32):
    %t = arith.addi %s, %b : i32
    scf.yield %a, %t : i32, i32
  }
  %out = tensor.from_elements %r#2 : tensor<1xi32>
  return %out : tensor<1xi32>
}
