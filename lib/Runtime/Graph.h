//===- Graph.h - A stream's work, recorded for replay -----------*- C++ -*-===//

#ifndef MEMPLAN_RUNTIME_GRAPH_H
#define MEMPLAN_RUNTIME_GRAPH_H

#include "Runtime/Queue.h"

namespace memplan::runtime::core {

class Graph {
public:
  explicit Graph(Queue &queue) : queue(queue) {}

  /// Captures what `enqueue` puts on the queue, in place of the last
  /// recording. Nothing runs, and runs already queued are not affected.
  template <typename Enqueue>
  Status record(Enqueue &&enqueue) {
    MEMPLAN_TRY(beginCapture());
    return endCapture(catchingBadAlloc(enqueue));
  }

  Status replay();

private:
  Status beginCapture();
  Status endCapture(const Status &enqueued);
  Status adopt(cu::Graph graph);

  Queue &queue;
  Owned<cu::GraphExec, calls::graphExecDestroy> executable;
  int64_t copiedBeforeCapture = 0;
  int64_t copiedByReplay = 0;
};

} // namespace memplan::runtime::core

#endif // MEMPLAN_RUNTIME_GRAPH_H
