// RUN: rm -rf %t && mkdir %t && cd %S
// RUN: memplan run %s --device=cpu --input=-inf --input=-0.0 --check > %t/log 2>&1

// The fault that this guards against:
// Gives NaN and -inf, since the powers become roots. Both are +inf.

func.func @main(%x: f32, %y: f32) -> (f32, f32) {
  %half = arith.constant 0.5 : f32
  %minus = arith.constant -0.5 : f32
  %a = math.powf %x, %half : f32
  %b = math.powf %y, %minus : f32
  return %a, %b : f32, f32
}
