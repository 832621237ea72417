//===- RaceDetector.h - Finds races in shared memory ------------*- C++ -*-===//
//
// Works on one epoch: what a block does between two barriers. Within it, only
// bar.warp.sync and mbarriers order threads, and vector clocks follow them.
// Every race that is reported is real. Two readers of each cell are remembered,
// so one can be missed only where three readers synchronise differently.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_SIMULATOR_ENGINE_RACEDETECTOR_H
#define MEMPLAN_SIMULATOR_ENGINE_RACEDETECTOR_H

#include "Simulator/Engine/Code.h"

#include <unordered_map>

namespace memplan::sim {

struct Race {
  Address address;
  AccessKind kind;
  unsigned thread;
  /// The earlier access; none if the bytes have a copy in flight.
  std::optional<unsigned> otherThread;
  AccessKind otherKind;
};

class RaceDetector {
public:
  /// All accesses are multiples of `cellBytes`. Asynchronous copies count as
  /// the work of one further thread, whose number is `threads`.
  RaceDetector(unsigned threads, uint64_t sharedBytes, unsigned cellBytes);

  void beginEpoch();
  std::optional<Race> access(unsigned thread, Span range, AccessKind kind,
                             uint8_t uniformValue = 0);
  void beginCopy(Span range);
  void endCopy(unsigned thread, Span range);
  void release(unsigned thread, uint64_t object);
  void acquire(unsigned thread, uint64_t object);

private:
  using Clock = std::vector<uint32_t>;
  /// None, if `time` is zero.
  struct Touch {
    uint32_t time = 0;
    uint16_t thread = 0;
    AccessKind kind = AccessKind::Read;
    uint8_t uniformValue = 0;
  };
  struct Cell {
    uint32_t epoch = 0;
    bool isInFlight = false;
    Touch writer;
    std::array<Touch, 2> readers;
  };

  std::span<Cell> getCells(Span range);
  Clock &getClock(unsigned thread);
  Touch makeTouch(unsigned thread, AccessKind kind) const;
  bool precedes(const Touch &earlier, unsigned thread) const;
  const Touch *findRival(const Cell &cell, const Touch &touch) const;

  unsigned cellBytes;
  uint32_t epoch = 1;
  std::vector<Cell> cells;
  /// Empty for a thread that has not synchronised in this epoch.
  std::vector<Clock> threadClocks;
  std::unordered_map<uint64_t, Clock> objectClocks;
};

} // namespace memplan::sim

#endif // MEMPLAN_SIMULATOR_ENGINE_RACEDETECTOR_H
