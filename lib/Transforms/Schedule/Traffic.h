//===- Traffic.h - What steps move to and from a scratchpad -----*- C++ -*-===//

#ifndef MEMPLAN_TRANSFORMS_SCHEDULE_TRAFFIC_H
#define MEMPLAN_TRANSFORMS_SCHEDULE_TRAFFIC_H

#include "Transforms/Schedule/Costs.h"
#include "Transforms/Schedule/Schedule.h"

namespace memplan::schedule {

/// Estimates in bytes, with the start of each transfer counted in.
class Traffic {
public:
  Traffic(BlockSteps &blockSteps, const Footprints &footprints,
          const Costs &costs, Scratchpad scratchpad);

  /// Of a step that runs in tiles of its own.
  double ofStep(int position) const { return alone[position]; }
  /// Of all the steps that a stream spans. Nothing, if its windows do not fit.
  std::optional<double> ofStream(const Stream &stream, const Timing &timing,
                                 bool nests) const;

private:
  bool isResident(const Buffer &buffer) const {
    return buffer.isTemporary() && buffer.bytes <= scratchpad.residentBytes;
  }

  BlockSteps &blockSteps;
  const Footprints &footprints;
  const Costs &costs;
  Scratchpad scratchpad;
  std::vector<double> alone;
};

} // namespace memplan::schedule

#endif // MEMPLAN_TRANSFORMS_SCHEDULE_TRAFFIC_H
