//===- PlacementProblem.h - One function's buffers in one pool --*- C++ -*-===//

#ifndef MEMPLAN_TRANSFORMS_PLACE_PLACEMENTPROBLEM_H
#define MEMPLAN_TRANSFORMS_PLACE_PLACEMENTPROBLEM_H

#include "Analysis/Lifetimes.h"
#include "memplan/Dialect/MemPlan.h"
#include "memplan/Solver/Solver.h"

namespace memplan {

/// A buffer or a call's frame, with all that constrains its offset.
struct Occupant {
  PlaceableOpInterface op;
  /// Its alignment includes what descriptors need.
  Request request;
  Lifetime lifetime;
  llvm::SmallVector<DescriptorOp, 0> descriptors;
  /// It shares no byte with another, whatever their lifetimes.
  bool isIsolated = false;
  /// Bytes to leave unused after it.
  int64_t redZone = 0;
  /// For a frame, how far its callee's peak is above the callee's live bound.
  int64_t slack = 0;
};

/// The step at which the most bytes are live.
struct LivePeak {
  int64_t bytes = 0;
  /// Largest first. Of those that share an offset, only the largest.
  llvm::SmallVector<const Occupant *> occupants;
};

/// Translates between the IR's terms and the solver's. Occupants that must have
/// one offset, or that never exist at once, become one buffer of the solver's.
class PlacementProblem {
public:
  /// The first `floor` bytes of the pool belong to an earlier stage. Each
  /// occupant must be legal in an otherwise empty, unlimited pool.
  PlacementProblem(llvm::ArrayRef<Occupant> occupants, const PoolRules &rules,
                   int64_t floor, const Lifetimes &lifetimes, Steps whole);

  const solver::Problem &get() const { return problem; }

  /// The offset of each occupant.
  llvm::SmallVector<int64_t> getOffsets(const solver::Solution &solution) const;

  /// Counts true lifetimes and sizes rounded to the granule, and the floor.
  LivePeak findLivePeak() const;

  /// Whether an optimal solution is also the best placement of the occupants.
  bool isExact() const;

private:
  struct Group {
    llvm::SmallVector<size_t, 1> members;
    Lifetime lifetime;
  };

  void groupTied();
  void groupExclusive(const Lifetimes &lifetimes);
  void merge(size_t from, size_t into);
  int64_t getReserved(const Occupant &occupant) const;
  void addBuffer(const Group &group, Steps whole);
  void keepAbove(size_t buffer, int64_t offset, int64_t step);

  llvm::ArrayRef<Occupant> occupants;
  PoolRules rules;
  int64_t floor;
  /// The solver's first buffers are these groups, in order.
  llvm::SmallVector<Group, 0> groups;
  solver::Problem problem;
};

} // namespace memplan

#endif // MEMPLAN_TRANSFORMS_PLACE_PLACEMENTPROBLEM_H
