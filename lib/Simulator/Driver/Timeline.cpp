//===- Timeline.cpp - Streams that defer their work -----------------------===//

#include "Simulator/Driver/Timeline.h"

#include <algorithm>

using namespace memplan;
using namespace memplan::sim;

const Buffer *sim::findConflict(const Work &work, const Buffer &other) {
  for (const Buffer &buffer : work.buffers)
    if ((buffer.writable || other.writable) && !buffer.isWholeAllocation &&
        !other.isWholeAllocation && buffer.span.overlaps(other.span))
      return &buffer;
  return nullptr;
}

void Timeline::push(QueueId id, Task task) {
  Queue &queue = queues[id];
  if (queue.tasks.empty())
    queue.microseconds = std::max(queue.microseconds, hostMicroseconds);
  queue.tasks.push_back(std::move(task));
  ++queue.clock[id];
}

MaybeFault Timeline::enqueue(QueueId id, WorkRef work) {
  // Work only runs for a host that waits for it, so what has run is in order.
  Clock &clock = queues[id].clock;
  for (const auto &[otherId, other] : queues) {
    auto known = clock.find(otherId);
    uint64_t ordered = known == clock.end() ? 0 : known->second;
    for (size_t index = std::max(ordered, other.finished) - other.finished;
         index < other.tasks.size(); ++index) {
      const WorkRef &rival = other.tasks[index].work;
      if (!rival)
        continue;
      for (const Buffer &buffer : work->buffers)
        if (const Buffer *clash = findConflict(*rival, buffer))
          return Fault{
              cu::Result::IllegalState,
              concat("[missing-wait] ", work->name,
                     buffer.writable ? " writes " : " reads ", buffer.name,
                     ", while ", rival->name, " on another stream may still ",
                     clash->writable ? "write " : "read ", clash->name)};
    }
  }
  push(id, {.work = std::move(work)});
  return std::nullopt;
}

Timeline::MarkRef Timeline::record(QueueId id) {
  auto mark = std::make_shared<Mark>(Mark{id});
  push(id, {.records = mark});
  mark->clock = queues[id].clock;
  return mark;
}

void Timeline::wait(QueueId id, MarkRef mark) {
  Clock &clock = queues[id].clock;
  for (auto [other, count] : mark->clock)
    if (queues.contains(other))
      clock[other] = std::max(clock[other], count);
  push(id, {.awaits = std::move(mark)});
}

MaybeFault Timeline::runTo(const Mark &mark) {
  // A stack, since a chain of waits can be as long as the program.
  std::vector<const Mark *> goals{&mark};
  while (!goals.empty()) {
    if (goals.back()->microseconds) {
      goals.pop_back();
      continue;
    }
    Queue &queue = queues.at(goals.back()->queue);
    Task &task = queue.tasks.front();
    if (task.awaits && !task.awaits->microseconds) {
      goals.push_back(task.awaits.get());
      continue;
    }
    if (task.awaits)
      queue.microseconds =
          std::max(queue.microseconds, *task.awaits->microseconds);
    else if (task.records)
      task.records->microseconds = queue.microseconds;
    else if (MaybeFault fault = task.work->run(queue.microseconds))
      return fault;
    queue.tasks.pop_front();
    ++queue.finished;
  }
  return std::nullopt;
}

MaybeFault Timeline::finish(const MarkRef &mark) {
  MaybeFault fault = runTo(*mark);
  if (!fault)
    hostMicroseconds = std::max(hostMicroseconds, *mark->microseconds);
  dropRetired();
  return fault;
}

void Timeline::retire(QueueId id) {
  queues[id].isRetired = true;
  dropRetired();
}

void Timeline::dropRetired() {
  std::erase_if(queues, [](const auto &entry) {
    return entry.second.isRetired && entry.second.tasks.empty();
  });
}

const Work *Timeline::findUnfinished(
    const std::function<bool(const Work &)> &matches) const {
  for (const auto &[id, queue] : queues)
    for (const Task &task : queue.tasks)
      if (task.work && matches(*task.work))
        return task.work.get();
  return nullptr;
}
