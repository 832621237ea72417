//===- Context.h - One sequence of runs of a model --------------*- C++ -*-===//

#ifndef MEMPLAN_RUNTIME_CONTEXT_H
#define MEMPLAN_RUNTIME_CONTEXT_H

#include "Runtime/Graph.h"
#include "Runtime/HostCode.h"
#include "Runtime/State.h"
#include "Runtime/ThreadPool.h"

#include <deque>

namespace memplan::runtime::core {

struct ContextOptions {
  /// The caller's, or null for one of the context's own.
  BufferRef workspace;
  bool allowStaging = false;
  bool profile = false;
  bool disableGraph = false;
  /// Surrounds each task of a parallel loop, if it is given.
  CrashGuard guard = nullptr;
};

/// A stream, a workspace, the mutable globals and the bindings, with the graph
/// that holds their addresses. One thread may use it at a time.
class Context {
public:
  static Result<std::unique_ptr<Context>> create(std::shared_ptr<Model> model,
                                                 const ContextOptions &options);
  Context(std::shared_ptr<Model> model, std::unique_ptr<Queue> queue,
          const ContextOptions &options);
  ~Context();

  /// Bindings, runs and results are then that entry's.
  Status selectEntry(std::string_view name);

  const Signature &getSignature() const { return artifact.entries[selected]; }
  Bindings &getBindings() { return getEntry().bindings; }
  const Scratch &getScratch() { return getEntry().scratch; }
  State &getState() { return state; }
  Queue &getQueue() { return *queue; }
  MemPlanCounters getCounters() const;

  /// Runs on at most `count` threads, the caller's among them. Zero is one for
  /// each core.
  void useOwnThreads(size_t count);
  void useCallersThreads(MemPlanParallelFor parallelFor, void *user);
  /// How many threads of its own the context runs on.
  size_t getThreads() const { return threads; }

  /// Does ahead of time what the next run would do before it launches.
  Status prepare();
  /// Queues a run after the work that the queue holds or waits for.
  Status run();
  /// Queues a copy of the first `bytes` of a buffer.
  Status copy(Buffer &to, Buffer &from, int64_t bytes);
  /// Waits for all queued work, and reports how it went.
  Status wait();
  /// Waits, then copies a result of the latest run to the host.
  Status readResult(size_t index, void *host, int64_t room);

  /// Waits, then hands over the storage that it supplied for such a result.
  Result<BufferRef> takeResult(size_t index);

private:
  /// What each entry has for itself.
  struct Entry {
    Entry(const Signature &signature, Queue &queue, bool allowStaging)
        : scratch(queue), bindings(signature, queue, scratch, allowStaging) {}

    Scratch scratch;
    Bindings bindings;
    std::optional<Graph> graph;
    /// Whether the graph is of the present bindings.
    bool isRecorded = false;
    /// Whether the next run has other numbers than the last, as the steps of a
    /// decoder do. A graph of it would not be replayed.
    bool isOneOff = false, hasRun = false;
    /// Whether storage has moved since it was prepared.
    bool isStale = false;
    /// Whether the bindings' results are those of a run that was queued.
    bool hasResults = false;
  };

  Entry &getEntry() { return entries[selected]; }
  Status waitForResult(size_t index);
  Status allocateStorage();
  Result<void *> reserveWorkspace(int64_t bytes);
  Status adoptBindings();
  Status enqueueRun();
  Status callHostCode();

  std::shared_ptr<Model> model;
  const Artifact &artifact;
  std::unique_ptr<Queue> queue;
  std::shared_ptr<DeviceCode> code;
  BufferRef workspace;
  bool ownsWorkspace;
  State state;
  BufferRef staging;
  BufferRef assertionFlag;
  std::deque<Entry> entries;
  size_t selected = 0;
  ThreadPool pool;
  size_t threads = 1;
  Executor executor;
  uint64_t runs = 0;
  uint64_t recordings = 0;
};

} // namespace memplan::runtime::core

#endif // MEMPLAN_RUNTIME_CONTEXT_H
