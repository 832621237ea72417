//===- UnusedOutputs.h - Results that nothing reads -------------*- C++ -*-===//

#ifndef MEMPLAN_TRANSFORMS_UTILS_UNUSEDOUTPUTS_H
#define MEMPLAN_TRANSFORMS_UTILS_UNUSEDOUTPUTS_H

#include "mlir/IR/Block.h"

namespace memplan {

/// Drops the outputs of reductions that nothing reads, and says whether there
/// were any. PyTorch's softmax finds each maximum's index too, which would keep
/// the trips in order.
bool dropUnusedOutputs(mlir::Block &block);

} // namespace memplan

#endif // MEMPLAN_TRANSFORMS_UTILS_UNUSEDOUTPUTS_H
