// RUN: rm -rf %t && mkdir %t && cd %S
// RUN: memplan plan %s > %t/log 2>&1

// The fault that this guards against:
// The file starts with a byte-order mark: "unexpected character".

func.func @main() {
  return
}
