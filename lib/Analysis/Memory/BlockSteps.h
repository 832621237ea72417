//===- BlockSteps.h - A block, as steps that touch buffers ------*- C++ -*-===//

#ifndef MEMPLAN_ANALYSIS_MEMORY_BLOCKSTEPS_H
#define MEMPLAN_ANALYSIS_MEMORY_BLOCKSTEPS_H

#include "Analysis/Memory/BufferEffects.h"
#include "Analysis/Memory/LiveBytes.h"

namespace memplan {

/// An op of the block that touches memory, or has some other effect.
struct Step {
  /// Null once it is erased.
  mlir::Operation *op;
  std::optional<Nest> nest;
  BufferEffects effects;

  /// Whether it only sets all of one buffer to one value.
  bool isFill() const;
};

/// An output that can take the bytes of an input.
struct Overlay {
  Buffer *output, *input;
};

/// The steps of a block, and how many bytes its temporaries need at each. Both
/// stay right as steps are replaced, so a rewrite can be judged beforehand.
class BlockSteps {
public:
  /// If `allowsOverlays`, an overlay counts as one buffer at its step.
  BlockSteps(mlir::Block &block, const Calls &calls,
             mlir::SymbolTableCollection &symbols, bool allowsOverlays);

  mlir::Block &getBlock() const { return block; }
  BlockBuffers &getBuffers() { return buffers; }
  int size() const { return steps.size(); }
  const Step &operator[](int position) const { return steps[position]; }
  const LiveBytes &getLiveBytes() const { return liveBytes; }

  /// The arithmetic of the steps that are nests.
  Work getWork() const;

  bool hasOverlays() const { return allowsOverlays; }
  /// The overlays that a step allows where the input is dead afterwards, and
  /// the output is not live before.
  llvm::SmallVector<Overlay, 2> getPossibleOverlays(int position) const;
  /// The one that it allows in the present order.
  std::optional<Overlay> getOverlay(int position) const;

  /// The temporary that a step alone writes, as a pure function of inputs that
  /// stay as they are for as long as it is read. Null if there is none.
  Buffer *getProducedValue(int position);

  /// The ops of the steps that use `buffer`, from position `first` on.
  llvm::SmallVector<mlir::Operation *> getUsers(const Buffer &buffer,
                                                int first = 0) const;

  /// What a step would touch after a rewrite.
  struct Edit {
    int position;
    BufferEffects effects;
  };
  /// How much `edits` would add to the peak between the first and the last.
  int64_t getCost(llvm::SmallVector<Edit> edits);

  /// Counts a temporary as taking no bytes from now on.
  void discount(Buffer &buffer);
  /// Looks again at a step whose op has changed.
  void refresh(int position);
  /// Erases a step's op, and takes `op`, which may be null, in its place.
  void replace(int position, mlir::Operation *op);

  /// Moves a step, and its op, to an earlier position.
  void hoist(int from, int to);

private:
  void exchange(int position, BufferEffects &effects);
  void count(const Buffer &buffer, int sign);
  void recountOverlay(int position);

  mlir::Block &block;
  BlockBuffers buffers;
  bool allowsOverlays;
  std::vector<Step> steps;
  LiveBytes liveBytes;
  /// What each step's overlay takes off the profile.
  std::vector<int64_t> overlaid;
};

} // namespace memplan

#endif // MEMPLAN_ANALYSIS_MEMORY_BLOCKSTEPS_H
