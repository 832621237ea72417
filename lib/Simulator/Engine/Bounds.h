//===- Bounds.h - Which bytes each site may touch ---------------*- C++ -*-===//

#ifndef MEMPLAN_SIMULATOR_ENGINE_BOUNDS_H
#define MEMPLAN_SIMULATOR_ENGINE_BOUNDS_H

#include "Simulator/Engine/Code.h"

namespace memplan::sim {

/// "a read of 4 bytes", and so on.
std::string describeAccess(AccessKind kind, uint64_t bytes);

/// The bounds of one launch. A pointer may reach only the buffer that it was
/// derived from, since an overrun into a neighbour stays inside the arena.
class Bounds {
public:
  Bounds(const Code &code, const Launch &launch, const DeviceView &device);

  const Window *getWindows() const { return windows.data(); }
  uint64_t getSharedEnd() const { return shared.span.end(); }

  /// A quick test, for a site with one access. It may refuse what `check`
  /// allows.
  bool admits(unsigned site, Address address) const {
    return address - windows[site].begin < windows[site].limit &&
           (address & alignmentMasks[site]) == 0;
  }
  /// Checks each access of `site`. An access is cut to `maxBytes`.
  MaybeFault check(const Site &site, Address address,
                   uint64_t maxBytes = UINT64_MAX) const;
  /// Checks bytes of a tensor map's tensor. The map bounds them, so they need
  /// not lie in any of the launch's arguments.
  MaybeFault checkMapped(Span range, AccessKind kind) const;

private:
  Buffer getBuffer(const Origin &origin) const;
  Buffer findBuffer(Span range, bool writes) const;

  const Launch &launch;
  const DeviceView &device;
  Buffer shared, dynamicShared;
  std::vector<Window> windows;
  std::vector<uint32_t> alignmentMasks;
};

} // namespace memplan::sim

#endif // MEMPLAN_SIMULATOR_ENGINE_BOUNDS_H
