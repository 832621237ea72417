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

/// The pair of bytes 0 and 2 at `address`, or of 1 and 3, each plus `offset`.
mlir::Value buildPair(KernelBuilder &builder, mlir::Value address, bool isOdd,
                      int64_t offset);

mlir::Value buildPairProducts(KernelBuilder &builder, mlir::Value lhs,
                              mlir::Value rhs, mlir::Value sum);

} // namespace memplan::cpu

#endif // MEMPLAN_BACKEND_CPU_PAIRS_H
