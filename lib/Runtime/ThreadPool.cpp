//===- ThreadPool.cpp - The threads that help one context -----------------===//

#include "Runtime/ThreadPool.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <sched.h>
#include <system_error>
#include <thread>
#include <unistd.h>
#include <vector>

using namespace memplan::runtime::core;

/// Longer than most gaps between two loops of a run. Waking a thread takes
/// about 50 us, which is as long as a small layer.
static constexpr std::chrono::microseconds kSpinTime(1000);
static constexpr int kSpinsPerYield = 64;

int64_t memplan::runtime::core::countCores() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0
             ? CPU_COUNT(&allowed)
             : std::max(std::thread::hardware_concurrency(), 1U);
}

namespace {
/// Where threads wait for a condition on atomics.
class Gate {
public:
  template <typename Condition>
  void waitUntil(Condition isOpen) {
    auto deadline = std::chrono::steady_clock::now() + kSpinTime;
    do {
      for (int spin = 0; spin < kSpinsPerYield; ++spin) {
        if (isOpen())
          return;
#ifdef __x86_64__
        __builtin_ia32_pause();
#endif
      }
      // The thread that we wait for may want this very core.
      std::this_thread::yield();
    } while (std::chrono::steady_clock::now() < deadline);
    std::unique_lock lock(mutex);
    ++sleepers;
    opened.wait(lock, isOpen);
    --sleepers;
  }

  /// Call this after making the condition true.
  void notify() {
    if (sleepers == 0)
      return;
    std::scoped_lock lock(mutex);
    opened.notify_all();
  }

private:
  std::atomic<int> sleepers = 0;
  std::mutex mutex;
  std::condition_variable opened;
};
} // namespace

class ThreadPool::Workers {
public:
  explicit Workers(size_t wanted) : wanted(wanted) {
    threads.reserve(wanted);
    try {
      while (threads.size() < wanted)
        threads.emplace_back([this] { serve(); });
    } catch (const std::system_error &) { // NOLINT(bugprone-empty-catch)
      // Fewer threads give the same result.
    }
  }

  ~Workers() {
    stopping = true;
    started.notify();
    for (std::thread &thread : threads)
      thread.join();
  }

  void run(MemPlanTask newTask, void *newData, size_t newCount) {
    task = newTask;
    data = newData;
    count = newCount;
    unfinished = count;
    unclaimed = count;
    started.notify();
    work();
    finished.waitUntil([&] { return unfinished == 0; });
  }

  const size_t wanted;
  const pid_t process = getpid();

private:
  /// A loop cannot end while one of its tasks is claimed, so whoever claims one
  /// reads that loop's fields.
  void work() {
    size_t left = unclaimed;
    while (left > 0) {
      if (!unclaimed.compare_exchange_weak(left, left - 1))
        continue;
      task(data, count - left);
      if (--unfinished == 0)
        finished.notify();
      left = unclaimed;
    }
  }

  void serve() {
    while (!stopping) {
      started.waitUntil([&] { return unclaimed > 0 || stopping; });
      work();
    }
  }

  MemPlanTask task = nullptr;
  void *data = nullptr;
  size_t count = 0;
  std::atomic<size_t> unclaimed = 0, unfinished = 0;
  std::atomic<bool> stopping = false;
  Gate started, finished;
  std::vector<std::thread> threads;
};

ThreadPool::ThreadPool() = default;

ThreadPool::~ThreadPool() { stop(); }

void ThreadPool::stop() {
  // A parent's threads cannot be joined, and one may have held a lock.
  if (workers && workers->process != getpid())
    std::ignore = workers.release();
  workers.reset();
}

void ThreadPool::resize(size_t count) {
  if (workers && workers->wanted == count && workers->process == getpid())
    return;
  stop();
  if (count > 0)
    workers = std::make_unique<Workers>(count);
}

void ThreadPool::run(MemPlanTask task, void *data, size_t count) {
  if (workers)
    return workers->run(task, data, count);
  for (size_t index = 0; index < count; ++index)
    task(data, index);
}
