//===- Stream.h - Steps that can run as one loop ----------------*- C++ -*-===//
//
// The last step runs a tile of one loop in each trip, and every other step runs
// just far enough ahead for it. A buffer that lives only among them then needs
// a window of its rows, of which the last few are carried to the next trip:
//
//   rows of a buffer   0  1  2  3  4  5  6  7
//   trip 0            [r  r  r  r]               r: read by a 3-row window
//   trip 1                  [c  c  w  w]         c: carried, w: written
//   trip 2                        [c  c  w  w]
//
// Positions in a buffer count elements within a *period*: the dimension that is
// streamed and all those inside it. So reshapes between steps change nothing.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_TRANSFORMS_SCHEDULE_STREAM_H
#define MEMPLAN_TRANSFORMS_SCHEDULE_STREAM_H

#include "Analysis/Memory/BlockSteps.h"

namespace memplan::schedule {

/// A memref operand, as subscripts into some reshape of its whole buffer.
struct Footprint {
  Buffer *buffer;
  /// Its number among the nest's inputs and then outputs.
  unsigned operand;
  bool isOutput;
  /// Both are empty if the subscripts are not known.
  llvm::SmallVector<int64_t> shape;
  /// The same, at the sizes that are planned for.
  llvm::SmallVector<int64_t> sizes;
  llvm::SmallVector<Subscript, 0> subscripts;
};

/// For each step of a block, its operands, if it can be part of a stream.
using Footprints = std::vector<std::optional<llvm::SmallVector<Footprint, 0>>>;
Footprints findFootprints(BlockSteps &blockSteps);

/// Iteration `i` of a step's loop reaches `[begin, end)`, moved by `i *
/// factor`.
struct Touch {
  const Footprint *footprint;
  unsigned dim;
  int64_t period, rowElements, factor, begin, end;
  /// Its buffer's number among the stream's bands.
  unsigned band = 0;
};

struct Member {
  int position;
  unsigned loop;
  int64_t range;
  /// It runs `faster / slower` iterations for each of the last step's.
  int64_t faster = 1, slower = 1;
  llvm::SmallVector<Touch, 3> touches;
};

/// A buffer that members use.
struct Band {
  Buffer *buffer;
  /// One of its touches, and that one's member.
  std::optional<std::pair<unsigned, Touch>> example;
  bool isWritten = false;
  /// Whether every member that uses it moves through it at one speed.
  bool isSteady = true;
  /// How many steps use it.
  size_t users = 0;
};

/// After trip `t`, a member has run `rate * t + lead` iterations, within its
/// range. So trips start below zero.
struct Pace {
  int64_t rate, lead;

  int64_t getFirstTrip() const {
    return llvm::divideFloorSigned(-lead, rate) + 1;
  }
  int64_t getLastTrip(int64_t range) const {
    return llvm::divideCeilSigned(range - lead, rate);
  }
};

/// In trip `t`, members reach `[begin, end)` of a band, moved by `t * rate`.
struct Window {
  int64_t begin = INT64_MAX, end = INT64_MIN, rate = 0;
  /// All three are multiples of this.
  int64_t unit = 1;

  int64_t getCarried() const {
    return std::max<int64_t>(end - begin - rate, 0);
  }
};

struct Timing {
  llvm::SmallVector<Pace> paces;
  llvm::SmallVector<Window> windows;
  int64_t firstTrip = 0, lastTrip = 0;

  int64_t countTrips() const { return lastTrip - firstTrip + 1; }
};

/// It grows backward, so members are listed last first.
class Stream {
public:
  /// Nothing, if the step at `last` cannot run in tiles along `loop`.
  static std::optional<Stream> start(BlockSteps &blockSteps,
                                     const Footprints &footprints, int last,
                                     unsigned loop);
  /// Takes in the step before the first: as a member, or else to run whole
  /// before the loop. Fails if it is no step that can move.
  mlir::LogicalResult grow();

  /// Whether it runs along a dynamic loop. All members then keep in step, and
  /// ranges and trips are those that are planned for.
  bool isDynamic() const;
  int getBegin() const { return begin; }
  int getEnd() const { return end; }
  llvm::ArrayRef<Member> getMembers() const { return members; }
  llvm::ArrayRef<Band> getBands() const { return bands; }
  /// Whether a band is born and dies among the members, and so is a window.
  bool isLocal(const Band &band) const;

  /// Nothing, if a member's rate would not be whole.
  std::optional<Timing> getTiming(int64_t tile) const;
  /// A buffer that members make, and one whose rows they are done with in time.
  std::optional<Overlay> findReplacement(const Timing &timing) const;

private:
  Stream(BlockSteps &blockSteps, const Footprints &footprints, int last)
      : blockSteps(&blockSteps), footprints(&footprints), begin(last),
        end(last + 1) {}

  const Band *findBand(const Buffer *buffer) const;
  std::optional<Member> makeMember(int position, unsigned loop) const;
  std::optional<Member> follow(int position) const;
  std::optional<Member> startBranch(int position) const;
  bool movesWith(const Member &member, const Touch &touch,
                 const Band &band) const;
  bool canJoin(const Member &member) const;
  void add(Member member);
  bool staysBehind(const Timing &timing, unsigned output, unsigned input) const;

  BlockSteps *blockSteps;
  const Footprints *footprints;
  int begin, end;
  llvm::SmallVector<Member, 0> members;
  llvm::SmallVector<Band, 0> bands;
  llvm::DenseMap<const Buffer *, unsigned> bandNumbers;
  /// What the steps that run before the loop use, and whether they write it.
  llvm::DenseMap<const Buffer *, bool> usedEarly;
};

} // namespace memplan::schedule

#endif // MEMPLAN_TRANSFORMS_SCHEDULE_STREAM_H
