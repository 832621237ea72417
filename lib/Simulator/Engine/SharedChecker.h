//===- SharedChecker.h - Follows shared accesses ----------------*- C++ -*-===//
//
// Finds races and overruns, and counts bank conflicts, an epoch at a time. The
// verdict depends only on the epoch's trace, and a tiled kernel repeats a few
// traces in every step of every block. So a trace that has passed is recognised
// by its hash, and nearly all of them cost no more than that.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_SIMULATOR_ENGINE_SHAREDCHECKER_H
#define MEMPLAN_SIMULATOR_ENGINE_SHAREDCHECKER_H

#include "Simulator/Engine/RaceDetector.h"
#include "Simulator/Engine/Requests.h"

namespace memplan::sim {

class SharedChecker {
public:
  SharedChecker(const Code &code, const Launch &launch,
                std::span<const runtime::SharedRange> buffers,
                Counters &counters);

  /// Takes an epoch's records, or the next part of a very long one's.
  MaybeFault consume(std::span<const Record> trace, bool endsEpoch);

private:
  MaybeFault examine(std::span<const Record> trace);
  MaybeFault replayEvent(const Record &record);
  MaybeFault replaySite(const Record &record);
  MaybeFault checkBuffer(const Site &site, Span &hull, Span range,
                         AccessKind kind) const;
  Fault explain(const Race &race, const std::string &location) const;
  std::string describeByte(Address address) const;

  const Code &code;
  const Launch &launch;
  Counters &counters;
  std::vector<Buffer> buffers;
  /// For each access of each site, the smallest range around all it touched.
  std::vector<std::vector<Span>> hulls;
  std::optional<RaceDetector> races;
  RequestMatcher matcher;
  /// The bank conflicts of each trace that has passed.
  std::unordered_map<uint64_t, int64_t> passed;
  bool isMidEpoch = false;
};

} // namespace memplan::sim

#endif // MEMPLAN_SIMULATOR_ENGINE_SHAREDCHECKER_H
