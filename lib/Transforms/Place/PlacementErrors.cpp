//===- PlacementErrors.cpp - The range rule on a placement ----------------===//

#include "Transforms/Place/PlacementErrors.h"

#include "Dialect/Diagnostics.h"

using namespace mlir;
using namespace memplan;

static constexpr size_t kListedOccupants = 5;

LogicalResult memplan::checkRequests(ArrayRef<Occupant> occupants, PoolOp pool,
                                     int64_t floor) {
  PoolRules unlimited{.granule = pool.getRules().granule,
                      .base = pool.getRules().base};
  bool refused = false;
  for (const Occupant &occupant : occupants) {
    PlaceableOpInterface op = occupant.op;
    RangeResult range =
        op.getOffset()
            ? checkRange(unlimited, *op.getOffset(), occupant.request)
            : checkFirstRange(unlimited, floor, occupant.request);
    if (range)
      continue;
    emitViolation(op.getLoc(), describeBuffer(op), range.getViolation(), pool);
    refused = true;
  }
  return failure(refused);
}

namespace {
struct Fault {
  PlaceableOpInterface op;
  Violation violation;
  /// Set if the format at fault is a descriptor's.
  DescriptorOp descriptor;
  int64_t end;
};
} // namespace

static std::optional<Fault> findFirstFault(ArrayRef<Occupant> occupants,
                                           const PoolRules &rules) {
  std::optional<Fault> first;
  for (const Occupant &occupant : occupants) {
    PlaceableOpInterface op = occupant.op;
    int64_t offset = *op.getOffset();
    CheckedInt reserved = occupant.request.size.roundedUpTo(rules.granule);
    int64_t end = (reserved + offset).valueOr(kMaxBytes);
    auto check = [&](const PoolRules &applied, DescriptorOp descriptor) {
      RangeResult range = checkRange(applied, offset, occupant.request);
      if (!range &&
          (!first || std::pair(range.getViolation().kind, -end) <
                         std::pair(first->violation.kind, -first->end)))
        first = Fault{op, range.getViolation(), descriptor, end};
    };
    check(rules, {});
    for (DescriptorOp descriptor : occupant.descriptors) {
      PoolRules narrow = rules;
      narrow.format = descriptor.getFormat().getFormat();
      check(narrow, descriptor);
    }
  }
  return first;
}

/// Says whether the live bytes exceed the room, or only this placement does.
static void explainShortage(InFlightDiagnostic &error, int64_t room,
                            const LivePeak &peak,
                            const solver::Solution &solution) {
  Diagnostic &verdict = error.attachNote();
  verdict << peak.bytes << " bytes are live at the peak, ";
  if (peak.bytes > room)
    verdict << "which is more than " << room << ", so no placement can fit";
  else if (solution.status == solver::Status::Infeasible)
    verdict << "which would fit in " << room
            << ", but alignment and holes leave no placement that does";
  else
    verdict << "which would fit in " << room
            << "; only this placement does not, and more effort may find one";

  for (const Occupant *occupant :
       ArrayRef(peak.occupants).take_front(kListedOccupants))
    error.attachNote(occupant->op->getLoc())
        << describeBuffer(occupant->op) << " holds "
        << occupant->request.size.valueOr(0) << " of those bytes";
  if (peak.occupants.size() > kListedOccupants)
    error.attachNote() << "and " << peak.occupants.size() - kListedOccupants
                       << " smaller buffers are live there";
}

LogicalResult memplan::checkPlacement(ArrayRef<Occupant> occupants, PoolOp pool,
                                      const PoolRules &rules,
                                      const PlacementProblem &problem,
                                      const solver::Solution &solution) {
  std::optional<Fault> fault = findFirstFault(occupants, rules);
  if (!fault) {
    // What is left is given offsets that collide.
    solver::Problem unlimited = problem.get();
    unlimited.capacity.reset();
    std::optional<std::string> why =
        solution.status == solver::Status::Solved
            ? std::nullopt
            : solver::validate(unlimited, solution.offsets);
    if (!why)
      return success();
    return emitRefusal(occupants.front().op->getLoc(), Kind::LiveOverlap)
           << "the given offsets in pool @" << pool.getSymName()
           << " cannot all be kept: " << *why;
  }

  const Violation &violation = fault->violation;
  InFlightDiagnostic error =
      emitViolation(fault->op.getLoc(), describeBuffer(fault->op), violation,
                    pool, fault->descriptor);
  int64_t addressable = rules.format.getEndLimit() - rules.base;
  if (violation.kind == rules.capacityKind)
    explainShortage(error, *rules.capacity, problem.findLivePeak(), solution);
  else if (violation.kind == Kind::AddressUnrepresentable &&
           !fault->descriptor && fault->end > addressable && addressable >= 0)
    explainShortage(error, addressable, problem.findLivePeak(), solution);
  return error;
}
