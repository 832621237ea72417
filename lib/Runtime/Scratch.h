//===- Scratch.h - What host code borrows while it runs ---------*- C++ -*-===//

#ifndef MEMPLAN_RUNTIME_SCRATCH_H
#define MEMPLAN_RUNTIME_SCRATCH_H

#include "Runtime/Queue.h"

namespace memplan::runtime::core {

/// Memory outside the plan, pinned copies of host values, and textures. A graph
/// holds their addresses, so they last until host code next runs, and are then
/// used again.
class Scratch {
public:
  explicit Scratch(Queue &queue) : queue(queue) {}

  /// Before host code runs: takes everything back.
  Status reset();
  /// Once no capture is under way: if host code needed something new, frees
  /// what it had no use for, so that changing shapes do not pile up.
  Status trim();

  Result<void *> allocate(int64_t bytes, int64_t alignment);
  void release(void *address);
  /// How often host code has called each, as a line of a profile. Empty if it
  /// never has.
  std::string describeUse() const;
  /// A copy of host bytes that a queued transfer can read later.
  Result<void *> pin(const void *host, int64_t bytes);
  /// The stream has drained outside any graph, so no pinned copy is needed.
  void forgetPinned();
  Result<cu::Texture> getTexture(const MemPlanTextureSpec &spec);
  /// Keeps `buffer` until `trim`, since freeing would disturb a capture.
  void retire(BufferRef buffer);

private:
  struct Block {
    BufferRef buffer;
    bool live = true;
    bool used = true;
  };
  struct PinnedChunk {
    BufferRef buffer;
    int64_t filled = 0;
  };
  struct Texture {
    MemPlanTextureSpec spec;
    Owned<cu::Texture, calls::texObjectDestroy> object;
    bool used = true;
  };

  Queue &queue;
  std::vector<Block> blocks;
  std::vector<PinnedChunk> chunks;
  std::vector<Texture> textures;
  std::vector<BufferRef> retired;
  bool grew = false;
  int64_t allocations = 0, releases = 0;
};

} // namespace memplan::runtime::core

#endif // MEMPLAN_RUNTIME_SCRATCH_H
