//===- ThreadPool.h - The threads that help one context ---------*- C++ -*-===//

#ifndef MEMPLAN_RUNTIME_THREADPOOL_H
#define MEMPLAN_RUNTIME_THREADPOOL_H

#include "memplan/Runtime/Runtime.h"

#include <memory>

namespace memplan::runtime::core {

/// The processors that this thread may run on.
int64_t countCores();

/// Workers that spin for a moment after each loop, and then sleep. The caller
/// works too, and takes any task that no worker has claimed, so a loop never
/// waits for a worker to wake. One thread may use a pool at a time.
class ThreadPool {
public:
  ThreadPool();
  ~ThreadPool();

  /// Has `count` workers from now on, or as many as the system gives. In the
  /// child of a fork, which inherits none, it starts them again.
  void resize(size_t count);

  /// Calls `task(data, index)` for each index below `count`, and waits.
  void run(MemPlanTask task, void *data, size_t count);

private:
  class Workers;
  void stop();

  std::unique_ptr<Workers> workers;
};

} // namespace memplan::runtime::core

#endif // MEMPLAN_RUNTIME_THREADPOOL_H
