//===- Device.h - The state behind the simulated driver ---------*- C++ -*-===//
//
// Each driver function is a method of `Device` with the same parameters. It
// runs under one lock, after the checks that all share, and a broken rule comes
// back as a fault that says which.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_SIMULATOR_DRIVER_DEVICE_H
#define MEMPLAN_SIMULATOR_DRIVER_DEVICE_H

#include "Simulator/Driver/Timeline.h"

#include <thread>

namespace memplan::sim {

inline constexpr int kTextureAlignment = 512, kTexturePitchAlignment = 32;

/// Simulated time is a latency in microseconds, plus the bytes moved over a
/// bandwidth in bytes a microsecond. It ranks work, and predicts nothing.
inline constexpr double kLatency = 2, kBandwidth = 2e6, kHostBandwidth = 25e3;

/// Objects by handle. No handle is used twice, so a stale one is always seen.
template <typename Handle, typename Object>
class HandleTable {
public:
  Handle add(Object object) {
    objects.emplace(++created, std::move(object));
    return Handle(created);
  }
  Object *find(Handle handle) {
    auto found = objects.find(uint64_t(handle));
    return found == objects.end() ? nullptr : &found->second;
  }
  bool erase(Handle handle) { return objects.erase(uint64_t(handle)); }

  std::map<uint64_t, Object> objects;
  uint64_t created = 0;
};

struct Allocation {
  enum Kind { DeviceMemory, Pinned, Registered, Variable };

  Kind kind;
  Span span;
  std::unique_ptr<char[]> storage;
};

struct LoadedModule {
  std::shared_ptr<Program> program;
  std::map<std::string, cu::Function> functions;
};

struct LoadedKernel {
  std::string name;
  std::weak_ptr<Program> program;
  Kernel *kernel;
  std::shared_ptr<std::vector<runtime::SharedRange>> sharedBuffers;
  int64_t maxDynamicSharedBytes;
};

using Graph = std::vector<WorkRef>;

struct Capture {
  cu::CaptureMode mode;
  std::thread::id thread;
  Graph graph;
  bool isInvalidated = false;
};

struct Stream {
  bool isBlocking = false;
  std::optional<Capture> capture;
  /// For the next launch.
  std::vector<Buffer> describedBuffers;
};

struct StreamEvent {
  bool isTimed;
  Timeline::MarkRef mark;
  bool wasQueried = false;
  bool isCaptured = false;
};

struct GraphExec {
  Graph nodes;
  /// All of them, as one piece of work.
  WorkRef work;
  /// Launches of one executable graph run in order, on whatever streams.
  Timeline::MarkRef lastLaunch;
};

class Device final : public DeviceView {
public:
// NOLINTBEGIN(bugprone-macro-parentheses)
#define MEMPLAN_DECLARE(member, symbol, parameters)                            \
  MaybeFault member parameters;
  MEMPLAN_DRIVER_FUNCTIONS(MEMPLAN_DECLARE)
#undef MEMPLAN_DECLARE
  // NOLINTEND(bugprone-macro-parentheses)

  MaybeFault loadBitcode(cu::Module *module, const void *bitcode, size_t bytes);
  MaybeFault describeKernel(cu::Function function,
                            const runtime::SharedRange *ranges, size_t count);
  MaybeFault describeLaunch(cu::Stream stream, const MemPlanExtent *extents,
                            size_t count);

  MaybeFault checkInitialized() const;
  MaybeFault checkCurrentContext() const;
  /// A kernel's fault, which every call returns until the context is destroyed.
  const MaybeFault &getStickyFault() const { return stickyFault; }

  Span findAllocation(Address address) const override;
  const Texture *findTexture(uint64_t handle) const override;
  MaybeFault checkHostAccess(Span span, bool writes) const;
  Statistics getStatistics() const;
  void reset(const DeviceModel &newModel);

  ProgramLoader loader;

private:
  void destroyContext();
  int64_t countLiveObjects() const;

  const Allocation *findHolder(Address address) const;
  MaybeFault allocate(Allocation::Kind kind, size_t bytes, Address &address);
  MaybeFault release(Allocation::Kind kind, Address address);
  MaybeFault checkReachable(Span span, const char *role) const;
  template <typename T>
  MaybeFault fill(Address to, T value, size_t count, cu::Stream stream);

  Stream *findStream(cu::Stream stream);
  /// Queues `work`, or adds it to the graph that the stream is capturing.
  MaybeFault submit(cu::Stream stream, Work work);
  MaybeFault enqueue(cu::Stream stream, WorkRef work);
  void orderWithDefaultStream(cu::Stream stream);
  MaybeFault finish(const Timeline::MarkRef &mark);
  /// For a call that a capture which is not relaxed forbids.
  MaybeFault checkCaptureAllows();
  WorkRef fuse(const Graph &graph);

  MaybeFault bindParameters(const Signature &signature, void **values,
                            Launch &launch) const;
  MaybeFault runKernel(const LoadedKernel &function, const Launch &launch,
                       double &microseconds);

  DeviceModel model;
  bool isInitialized = false;
  int contextReferences = 0;
  MaybeFault stickyFault;
  Statistics statistics;
  /// What was still there when its context was destroyed.
  int64_t leaked = 0;
  uint64_t deviceBytesInUse = 0;

  Timeline timeline;
  std::map<Address, Allocation> allocations;
  Stream defaultStream;
  HandleTable<cu::Module, LoadedModule> modules;
  HandleTable<cu::Function, LoadedKernel> functions;
  HandleTable<cu::Stream, Stream> streams;
  HandleTable<cu::Event, StreamEvent> events;
  HandleTable<cu::Graph, Graph> graphs;
  HandleTable<cu::GraphExec, GraphExec> graphExecs;
  HandleTable<cu::Texture, Texture> textures;
};

template <typename... Parts>
Fault invalidValue(const Parts &...parts) {
  return {cu::Result::InvalidValue, concat(parts...)};
}

inline Fault invalidHandle(const char *kind) {
  return {cu::Result::InvalidHandle,
          concat("the ", kind, " does not exist, or was destroyed")};
}

inline Timeline::QueueId getQueue(cu::Stream stream) {
  return reinterpret_cast<Timeline::QueueId>(stream);
}

/// A call that cannot be captured also spoils the capture.
inline Fault spoilCapture(Stream &stream, cu::Result result, const char *what) {
  stream.capture->isInvalidated = true;
  return {result, concat(what, " while a stream is being captured")};
}

} // namespace memplan::sim

#endif // MEMPLAN_SIMULATOR_DRIVER_DEVICE_H
