//===- Schedule.h - Choosing groups, and expanding them ---------*- C++ -*-===//

#ifndef MEMPLAN_TRANSFORMS_SCHEDULE_SCHEDULE_H
#define MEMPLAN_TRANSFORMS_SCHEDULE_SCHEDULE_H

#include "Analysis/Memory/BlockSteps.h"
#include "memplan/Options.h"

namespace memplan::schedule {

/// The pools that ops compute in, as one.
struct Scratchpad {
  int64_t bytes, granule;
  /// A buffer up to this size is expected to stay there for all its life.
  int64_t residentBytes = 0;
  /// The bytes that could be moved in the time that starting a transfer takes.
  double startBytes = 0;
  int64_t tileMultiple = 1;
};

/// Nothing, unless the module has compute pools. The shares are in percent.
std::optional<Scratchpad> findScratchpad(mlir::ModuleOp module,
                                         unsigned poolShare,
                                         unsigned residentShare);

struct Aim {
  BackEnd backEnd = BackEnd::User;
  /// If not zero, a peak that is low enough, and worth any time.
  int64_t goal = 0;
  /// The time that may be added, as a share of the block's.
  double extraTime = 0;
  /// Where set, the aim is only to move the fewest bytes to and from it.
  std::optional<Scratchpad> scratchpad;
};

/// The share of time that counts as next to none.
inline constexpr double kFreeTime = 0.08;

// The functions that take a block's steps say whether they changed the IR. The
// steps are of no further use then.

/// Has all keys and values of each attention made before any of its queries,
/// which can then run in tiles with all that follows them.
bool putKeysFirst(BlockSteps &blockSteps);

/// Puts off small steps that would part those on the largest values, as the
/// gradients of weights do in attention's backward pass.
bool gatherLargeValues(BlockSteps &blockSteps);

/// Leaves nothing between a sum, its start and the maps of its results, so that
/// no group parts them.
bool gatherSums(BlockSteps &blockSteps);

/// Puts runs of steps in groups with loop schedules, for the lowest peak that
/// the aim allows, and then for the least time.
bool formGroups(BlockSteps &blockSteps, const Aim &aim);

/// Turns the groups with loop schedules in `block` into loops. If one cannot be
/// obeyed, that is an error where `isStrict`, and otherwise its ops run whole.
mlir::LogicalResult expandGroups(mlir::Block &block, const Calls &calls,
                                 mlir::SymbolTableCollection &symbols,
                                 bool isStrict);

/// Puts each reduction in a group with the steps that it can be fused with.
bool formFusedGroups(BlockSteps &blockSteps);

/// A group that stands where the last of `ops` did, and holds them all.
GroupOp createGroup(llvm::ArrayRef<mlir::Operation *> ops, int64_t id,
                    mlir::Attribute schedule);

} // namespace memplan::schedule

#endif // MEMPLAN_TRANSFORMS_SCHEDULE_SCHEDULE_H
