//===- LoopBuilder.h - A stream as a rolled loop ----------------*- C++ -*-===//

#ifndef MEMPLAN_TRANSFORMS_SCHEDULE_LOOPBUILDER_H
#define MEMPLAN_TRANSFORMS_SCHEDULE_LOOPBUILDER_H

#include "Transforms/Schedule/Stream.h"

namespace memplan::schedule {

/// A group inside the stream, by its steps.
struct NestedGroup {
  int begin, end;
  int64_t id;
  mlir::Attribute schedule;
};

/// Replaces the members' ops by a loop over tiles of them, and gives the groups
/// that it makes of the tiles of `nested` ones.
llvm::SmallVector<GroupOp> buildLoop(BlockSteps &blockSteps,
                                     const Stream &stream, const Timing &timing,
                                     int64_t id,
                                     llvm::ArrayRef<NestedGroup> nested);

} // namespace memplan::schedule

#endif // MEMPLAN_TRANSFORMS_SCHEDULE_LOOPBUILDER_H
