//===- Operands.h - Where a kernel's operands lie ---------------*- C++ -*-===//

#ifndef MEMPLAN_BACKEND_CPU_OPERANDS_H
#define MEMPLAN_BACKEND_CPU_OPERANDS_H

#include "Backend/CPU/Kernel.h"
#include "Backend/CPU/Weights.h"
#include "Backend/Host/HostBuilder.h"

namespace memplan::cpu {

/// An address, and a stride for each loop or dimension, as its caller has them.
struct Pointer {
  mlir::Value start;
  llvm::SmallVector<mlir::Value> strides;
  /// Nonzero for weights in panels.
  int64_t panelLanes = 0;
};

/// Values of the caller, which are computed just before the kernel's op.
struct Operands {
  static mlir::FailureOr<Operands>
  build(HostBuilder &builder, const Kernel &kernel, WeightPacker &packer);

  llvm::SmallVector<mlir::Value> ranges;
  /// One for each slot.
  llvm::SmallVector<Pointer, 0> slots;
  /// The memrefs that bodies load from by themselves.
  llvm::DenseMap<mlir::Value, Pointer> gathered;
  mlir::Value scratch;
};

} // namespace memplan::cpu

#endif // MEMPLAN_BACKEND_CPU_OPERANDS_H
