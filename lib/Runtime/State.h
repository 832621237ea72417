//===- State.h - A context's mutable globals --------------------*- C++ -*-===//

#ifndef MEMPLAN_RUNTIME_STATE_H
#define MEMPLAN_RUNTIME_STATE_H

#include "Runtime/Queue.h"

namespace memplan::runtime::core {

/// An empty name stands for all of the state, as one block.
class State {
public:
  State(const Artifact &artifact, Queue &queue)
      : artifact(artifact), queue(queue) {}

  /// Gives the variables their first values, after the work so far.
  Status reset();
  /// Both wait for the work so far, and for the copy.
  Status read(std::string_view name, void *host, int64_t bytes);
  Status write(std::string_view name, const void *host, int64_t bytes);

  /// Null if the model has none.
  void *getAddress() const { return storage ? storage->getAddress() : nullptr; }

private:
  Result<char *> locate(std::string_view name, int64_t bytes) const;

  const Artifact &artifact;
  Queue &queue;
  BufferRef storage;
};

} // namespace memplan::runtime::core

#endif // MEMPLAN_RUNTIME_STATE_H
