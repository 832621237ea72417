//===- GlobalChecker.h - Follows global accesses ----------------*- C++ -*-===//

#ifndef MEMPLAN_SIMULATOR_ENGINE_GLOBALCHECKER_H
#define MEMPLAN_SIMULATOR_ENGINE_GLOBALCHECKER_H

#include "Simulator/Engine/Requests.h"

namespace memplan::sim {

/// Counts a launch's global traffic, and finds bytes that it both writes and
/// reads with ld.global.nc, whose cache does not see the kernel's own writes.
class GlobalChecker {
public:
  GlobalChecker(const Code &code, const Launch &launch, Counters &counters);

  MaybeFault consume(std::span<const Record> trace);

private:
  /// A non-coherent buffer that overlaps a writable one. Most launches have
  /// none, and pay nothing.
  struct Watch {
    const Buffer *buffer;
    /// For each byte, how it has been touched.
    std::vector<uint8_t> marks;
  };

  MaybeFault mark(Watch &watch, const Record &record) const;

  const Code &code;
  Counters &counters;
  RequestMatcher matcher;
  std::vector<Watch> watches;
};

} // namespace memplan::sim

#endif // MEMPLAN_SIMULATOR_ENGINE_GLOBALCHECKER_H
