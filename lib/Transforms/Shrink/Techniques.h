//===- Techniques.h - The ways to make less memory live ---------*- C++ -*-===//
//
// Each takes the steps of one block and says whether it changed the IR. The
// steps are of no further use then, and views may be left unused.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_TRANSFORMS_SHRINK_TECHNIQUES_H
#define MEMPLAN_TRANSFORMS_SHRINK_TECHNIQUES_H

#include "Analysis/Memory/BlockSteps.h"
#include "Transforms/Schedule/Schedule.h"
#include "Transforms/Utils/ViewBuilder.h"
#include "memplan/Options.h"

namespace memplan::shrink {

/// How far work may be traded for memory.
struct Tradeoff {
  /// A peak that is low enough.
  int64_t goal = 0;
  /// The arithmetic that may be added, as a share of what there is.
  double extraWork = 0;
  /// For any but the user's, a named op that computes may become a generic one.
  BackEnd backEnd = BackEnd::User;
  /// The time that tiles may add, as a share of what there is.
  double extraTime = 0;
  bool tilesFollow = false;
  /// Where set, groups are formed for the least traffic, and not the least
  /// memory.
  std::optional<schedule::Scratchpad> scratchpad;
};

/// Starts a new interval wherever one is wholly overwritten.
bool splitLifetimes(BlockSteps &blockSteps, const Tradeoff &);

/// Computes at compile time the small values that follow from weights alone.
bool precomputeConstants(BlockSteps &blockSteps, const Tradeoff &);
/// Leaves out the results of an op that nothing reads.
bool pruneOutputs(BlockSteps &blockSteps, const Tradeoff &);

/// Leaves out the parts of results that nothing reads.
bool pruneUnread(BlockSteps &blockSteps, const Tradeoff &);
/// Has a select over all of a cache run only on the rows that it changes.
bool skipUnchangedRows(BlockSteps &blockSteps, const Tradeoff &);

/// Stores images with their channels innermost, as vector code wants them.
bool putChannelsLast(BlockSteps &blockSteps, const Tradeoff &);
/// Has the readers of a transpose, broadcast, copy or fill read its source.
bool foldMovements(BlockSteps &blockSteps, const Tradeoff &);

/// Merges an elementwise op into readers that need each element at most once.
bool fuseElementwise(BlockSteps &blockSteps, const Tradeoff &);

/// Keeps a temporary in the place that its contents are bound for.
bool writeThrough(BlockSteps &blockSteps, const Tradeoff &);

/// Puts independent steps in an order with a lower peak.
bool reorderSteps(BlockSteps &blockSteps, const Tradeoff &);

/// Computes values again, where keeping them would add to the peak.
bool recomputeValues(BlockSteps &blockSteps, const Tradeoff &tradeoff);

/// Lays each output over an input that dies as it is written. No other
/// technique can follow this one.
bool overlayOutputs(BlockSteps &blockSteps, const Tradeoff &);

/// Makes a fill of a step that writes one value, if that can be worked out.
bool replaceByFill(BlockSteps &blockSteps, int position);

/// What a body yields for the `known` values, by its ops' own folders.
mlir::Attribute foldBody(mlir::Block &body,
                         llvm::DenseMap<mlir::Value, mlir::Attribute> known);

/// Has the steps that use `buffer` use a new interval of `shape`. `move` takes
/// their subscripts in the old shape to the new one, and may restrict their
/// loops first. Fails, and changes nothing, unless all of them are nests.
mlir::LogicalResult reshapeBuffer(
    BlockSteps &blockSteps, const Buffer &buffer, llvm::ArrayRef<int64_t> shape,
    llvm::function_ref<void(Nest &)> restrict,
    llvm::function_ref<void(llvm::SmallVectorImpl<Subscript> &)> move);

} // namespace memplan::shrink

#endif // MEMPLAN_TRANSFORMS_SHRINK_TECHNIQUES_H
