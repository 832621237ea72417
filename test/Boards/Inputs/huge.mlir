!t = tensor<1073741825xf32>
func.func @main(%x: !t) -> !t {
  %y = math.absf %x : !t
  return %y : !t
}
