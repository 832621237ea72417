//===- Costs.h - What running in tiles costs, and saves ---------*- C++ -*-===//
//
// Time is in rough cycles of one core. Only its share of the whole is used.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_TRANSFORMS_SCHEDULE_COSTS_H
#define MEMPLAN_TRANSFORMS_SCHEDULE_COSTS_H

#include "Analysis/Linalg/Fusion.h"
#include "Transforms/Schedule/Schedule.h"
#include "Transforms/Schedule/Stream.h"

namespace memplan::schedule {

double estimateCycles(const Nest &nest);

/// A stream that runs inside each tile of another.
struct InnerStream {
  int begin, end;
  unsigned loop;
  int64_t tile;
};

/// A step's part in that.
struct InnerLoop {
  unsigned loop = 0;
  int64_t trips = 1;
};

class Costs {
public:
  /// With our own back ends, sums that fusion keeps in registers are taken out
  /// of the steps' live bytes.
  Costs(BlockSteps &blockSteps, const Footprints &footprints, const Aim &aim);

  double getTotalTime() const { return totalTime; }
  /// Whether a group may start at this step.
  bool isCut(int position) const { return !isJoined[position]; }
  /// Whether a fused sum would write to the memory that it still reads.
  bool breaksFusion(Overlay overlay) const;
  /// Whether each attention that one kernel runs has all its steps in the loop
  /// of `stream`, or none.
  bool keepsAttentions(const Stream &stream) const;
  llvm::ArrayRef<InnerStream> getInnerStreams() const { return innerStreams; }
  InnerLoop getInnerLoop(int position) const { return innerLoops[position]; }
  /// Whether `stream` spans inner ones, and each of those can run inside it.
  bool canNest(const Stream &stream) const;

  /// The most bytes that are live in a half-open run of steps that run whole.
  int64_t getPeak(int begin, int end) const {
    return liveBytes.getPeak(begin, end);
  }
  /// The most that are live while `stream` runs, and its inner ones if `nests`.
  int64_t getPeak(const Stream &stream, const Timing &timing, bool nests) const;
  /// The part of that which is in its windows.
  int64_t getWindowBytes(const Stream &stream, const Timing &timing,
                         bool nests) const;
  double getOwnTime(const Stream &stream) const;
  double getExtraTime(const Stream &stream, const Timing &timing,
                      bool nests) const;

private:
  void keepSumsInRegisters(BackEnd backEnd);
  void keepScoresInRegisters();
  /// The step's overlay, unless fusion rules it out.
  std::optional<Overlay> getOverlay(int position) const;
  /// The half-open run of steps in which a buffer is live. Fused ones run as
  /// one.
  std::pair<int, int> getSpan(const Buffer &buffer) const;
  void findInnerStream(int last, unsigned loop, int64_t bytes);
  void addInnerStream(const Stream &stream, int64_t tile);
  void findInnerStreams();
  void streamWideSums(int64_t tileMultiple);

  BlockSteps &blockSteps;
  const Footprints &footprints;
  double totalTime = 0, startTime = 0;
  /// Whether each step is fused with the one before it.
  std::vector<bool> isJoined;
  /// The same, where its results then stay in registers.
  std::vector<bool> isFused;
  LiveBytes liveBytes;
  /// The bytes that are live from before each step until it or longer, and all
  /// that are born before it.
  std::vector<int64_t> liveBefore, bornBefore;
  /// The steps of each attention that one kernel runs.
  llvm::SmallVector<llvm::SmallVector<int>> attentions;
  llvm::SmallVector<InnerStream> innerStreams;
  std::vector<InnerLoop> innerLoops;
  llvm::DenseSet<const Buffer *> innerWindows;
};

} // namespace memplan::schedule

#endif // MEMPLAN_TRANSFORMS_SCHEDULE_COSTS_H
