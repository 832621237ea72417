//===- Pairs.h - Products of bytes on Arm's DSP instructions ----*- C++ -*-===//
//
// One instruction widens two bytes of a word to a pair of 16-bit numbers and
// adds an offset, and another multiplies two pairs and adds both products.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_BACKEND_CPU_PAIRS_H
#define MEMPLAN_BACKEND_CPU_PAIRS_H

#include "Backend/CPU/KernelBuilder.h"

namespace memplan::cpu {

/// A factor that is a signed byte of an input, plus a constant.
struct ByteFactor {
  static std::optional<ByteFactor> of(mlir::Value factor);

  mlir::BlockArgument input;
  int64_t offset = 0;
};

/// Bytes 0 and 2 of a word, and then bytes 1 and 3.
using Pairs = std::array<mlir::Value, 2>;

/// Those of the word at `address`, each byte plus `offset`.
Pairs buildPairs(KernelBuilder &builder, mlir::Value address, int64_t offset);

mlir::Value buildPairProducts(KernelBuilder &builder, Pairs lhs, Pairs rhs,
                              mlir::Value sum);

} // namespace memplan::cpu

#endif // MEMPLAN_BACKEND_CPU_PAIRS_H
