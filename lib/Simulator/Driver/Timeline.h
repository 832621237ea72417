//===- Timeline.h - Streams that defer their work ---------------*- C++ -*-===//
//
// Nothing runs until somebody waits for it, so a program that forgets a wait
// sees stale data every time. Each stream also has a vector clock, by which two
// pieces of work that touch the same bytes in no set order are found at once.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_SIMULATOR_DRIVER_TIMELINE_H
#define MEMPLAN_SIMULATOR_DRIVER_TIMELINE_H

#include "Simulator/Program.h"

#include <deque>

namespace memplan::sim {

/// One kernel, copy, fill or graph.
struct Work {
  enum Kind { Other, Kernel, Copy, Fill };

  Kind kind = Other;
  std::string name;
  std::vector<Buffer> buffers;
  /// Adds its simulated duration to `microseconds`.
  std::function<MaybeFault(double &microseconds)> run;
  /// The modules whose code it runs.
  std::vector<const Program *> programs;
};
using WorkRef = std::shared_ptr<const Work>;

class Timeline {
public:
  using QueueId = uint64_t;
  /// How many tasks of each queue are known to have finished.
  using Clock = std::map<QueueId, uint64_t>;

  /// A point in a queue.
  struct Mark {
    QueueId queue;
    Clock clock;
    /// Set when the queue gets there.
    std::optional<double> microseconds;
  };
  using MarkRef = std::shared_ptr<Mark>;

  MaybeFault enqueue(QueueId queue, WorkRef work);
  MarkRef record(QueueId queue);
  void wait(QueueId queue, MarkRef mark);
  /// Runs what `mark` depends on, and no more. The host then knows it is done.
  MaybeFault finish(const MarkRef &mark);
  /// Forgets a queue, once it is empty.
  void retire(QueueId queue);

  /// Work that the host has not waited for, and that `matches`.
  const Work *
  findUnfinished(const std::function<bool(const Work &)> &matches) const;

private:
  /// Has one of the three.
  struct Task {
    WorkRef work;
    MarkRef records, awaits;
  };
  struct Queue {
    std::deque<Task> tasks;
    Clock clock;
    uint64_t finished = 0;
    double microseconds = 0;
    bool isRetired = false;
  };

  void push(QueueId id, Task task);
  MaybeFault runTo(const Mark &mark);
  void dropRetired();

  std::map<QueueId, Queue> queues;
  double hostMicroseconds = 0;
};

/// A buffer of `work` that overlaps `other`, where either is written.
const Buffer *findConflict(const Work &work, const Buffer &other);

} // namespace memplan::sim

#endif // MEMPLAN_SIMULATOR_DRIVER_TIMELINE_H
