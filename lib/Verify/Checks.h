//===- Checks.h - The parts of the verifier ---------------------*- C++ -*-===//
//
// Each part reports every fault that it finds, and fails if there was one. None
// uses the planner's analyses or believes its conclusions.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_VERIFY_CHECKS_H
#define MEMPLAN_VERIFY_CHECKS_H

#include "Dialect/Diagnostics.h"
#include "Verify/Program.h"
#include "mlir/IR/BuiltinOps.h"

namespace memplan {

/// Remembers whether any of several checks failed, so that all of them run.
class Verdict {
public:
  void operator&=(mlir::LogicalResult result) { isClean &= succeeded(result); }
  operator mlir::LogicalResult() const { return mlir::success(isClean); }

private:
  bool isClean = true;
};

/// Every range obeys the range rule and its summaries, and nothing overlaps
/// bytes that persist. `capacity` is the deployment's.
mlir::LogicalResult checkRanges(mlir::ModuleOp module, int64_t capacity,
                                ModuleFacts &facts);

/// Launches fit the chip, and kernels' indices fit their width.
mlir::LogicalResult checkKernels(mlir::ModuleOp module, ModuleFacts &facts);

/// A callee's buffers lie inside its caller's arena.
mlir::LogicalResult checkFrames(const Program &program, ModuleFacts &facts);

/// Views, and accesses at known indices, stay inside their buffers.
mlir::LogicalResult checkBounds(const Program &program, ModuleFacts &facts);

/// Descriptors, tensor maps and textures can hold what they describe.
mlir::LogicalResult checkDescriptors(const Program &program,
                                     ModuleFacts &facts);

/// Iterations that run together have bytes of their own.
mlir::LogicalResult checkSlots(const Program &program);

/// No read sees bytes that another buffer has written since its own last did.
mlir::LogicalResult checkContents(const Program &program);

/// No write meets another buffer's bytes while asynchronous work, or another
/// thread of the block, may still be using them.
mlir::LogicalResult checkRaces(const Program &program);

/// Ops touch only compute pools, where there are any. Each of our own transfers
/// fits its descriptor, is waited for, and has its two views to itself until
/// then.
mlir::LogicalResult checkTransfers(const Program &program, ModuleFacts &facts);

/// The op that places what `origin` names, or null.
PlaceableOpInterface getPlaced(mlir::Value origin, ModuleFacts &facts);

} // namespace memplan

#endif // MEMPLAN_VERIFY_CHECKS_H
