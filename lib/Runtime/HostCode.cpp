//===- HostCode.cpp - The runtime's side of the host ABI ------------------===//
//
// A call that fails leaves generated code by longjmp. That is sound because
// only generated frames, which own nothing, and a frame of `forward`, whose
// objects are gone by then, lie between it and the setjmp.
//
//===----------------------------------------------------------------------===//

#include "Runtime/HostCode.h"

#include "Runtime/Print.h"

#include <algorithm>
#include <cfenv>
#include <csetjmp>
#include <cstring>
#include <mutex>

using namespace memplan::runtime;
using namespace memplan::runtime::core;

Status core::takeFailedAssertion(const Artifact &artifact, void *flag) {
  uint32_t number = std::exchange(*static_cast<uint32_t *>(flag), 0);
  if (number == 0)
    return {};
  if (number > artifact.assertions.size())
    return fail(kinds::kAssertionFailed, "assertion ", number, " of a kernel");
  return fail(kinds::kAssertionFailed, artifact.assertions[number - 1]);
}

namespace {
/// One execution of host code. Its methods are the calls of HostABI.h.
struct HostRun : MemPlanHostFrame, HostServices {
  Status outcome;
  std::jmp_buf exit;

  Status launch(int64_t kernel, int64_t gridX, int64_t gridY, int64_t gridZ,
                int64_t blockX, int64_t blockY, int64_t blockZ,
                int64_t sharedBytes, void **parameters,
                const MemPlanExtent *extents, int64_t extentCount);
  Status copy(void *to, const void *from, int64_t bytes) {
    return queue.copy(to, from, bytes);
  }
  Status fill(void *to, int64_t pattern, int64_t elementBytes, int64_t count) {
    return queue.fill(to, static_cast<uint32_t>(pattern), elementBytes, count);
  }
  Status write(void *to, const void *host, int64_t bytes);
  Status read(void *host, const void *from, int64_t bytes);
  Result<void *> allocate(int64_t bytes, int64_t alignment) {
    return scratch.allocate(bytes, alignment);
  }
  Status release(void *address) {
    scratch.release(address);
    return {};
  }
  Result<void *> result(int64_t index, const int64_t *sizes) {
    return bindings.placeResult(index, sizes);
  }
  Status encodeTensorMap(void *host, const MemPlanTensorMapSpec *spec);
  Status tensorMap(void *to, const MemPlanTensorMapSpec *spec) {
    cu::TensorMap map{};
    MEMPLAN_TRY(encodeTensorMap(&map, spec));
    // Written by every run, since another model may share the workspace.
    return write(to, &map, sizeof map);
  }
  Status print(const MemPlanPrintSpec *spec) {
    return printBuffer(*spec, std::bind_front(&HostRun::read, this));
  }
  Result<cu::Texture> texture(const MemPlanTextureSpec *spec) {
    return scratch.getTexture(*spec);
  }
  Status stop(const char *message, const int64_t *values, int64_t valueCount);
  Result<void *> symbol(int64_t module, const char *name) {
    return code.getSymbol(module, name);
  }
  Status parallel(MemPlanHostTask task, void *captures, int64_t count);

  Result<void *> reserve(int64_t bytes) { return getWorkspace(bytes); }
  Status countTransfer(int64_t bytes) {
    queue.transferredBytes += bytes;
    return {};
  }
};

/// One execution of a parallel loop.
struct ParallelLoop {
  const HostRun &parent;
  MemPlanHostTask task;
  void *captures;
  /// The caller's rounding and flushing, which every thread must follow.
  femode_t floatMode;

  std::mutex mutex;
  size_t firstFailed = SIZE_MAX;
  Status outcome;

  void runTask(size_t index);
};
} // namespace

/// Apart from its caller, whose locals a longjmp would leave indeterminate.
template <typename Run, typename Code>
[[gnu::noinline]] static void enterHostCode(Run &run, Code code) {
  if (setjmp(run.exit) == 0)
    code(&run);
}

void ParallelLoop::runTask(size_t index) {
  // With a frame of its own, a task that fails unwinds only its own thread.
  HostRun run{static_cast<const MemPlanHostFrame &>(parent),
              static_cast<const HostServices &>(parent)};
  auto enter = [&] {
    enterHostCode(run, [&](HostRun *frame) {
      task(captures, static_cast<int64_t>(index), frame);
    });
  };
  femode_t ownMode;
  fegetmode(&ownMode);
  fesetmode(&floatMode);
  if (!run.executor.guard)
    enter();
  else if (Status crash = run.executor.guard(std::ref(enter)); !crash.ok())
    run.outcome = std::move(crash);
  fesetmode(&ownMode);

  if (run.outcome.ok())
    return;
  std::scoped_lock lock(mutex);
  if (index < firstFailed) {
    firstFailed = index;
    outcome = std::move(run.outcome);
  }
}

Status HostRun::parallel(MemPlanHostTask task, void *captures, int64_t count) {
  ParallelLoop loop{*this, task, captures};
  fegetmode(&loop.floatMode);
  executor.parallelFor(
      executor.user,
      [](void *loop, size_t index) {
        static_cast<ParallelLoop *>(loop)->runTask(index);
      },
      &loop, count);
  return std::move(loop.outcome);
}

Status HostRun::launch(int64_t kernel, int64_t gridX, int64_t gridY,
                       int64_t gridZ, int64_t blockX, int64_t blockY,
                       int64_t blockZ, int64_t sharedBytes, void **parameters,
                       const MemPlanExtent *extents, int64_t extentCount) {
  const std::vector<Kernel> &kernels = model.getArtifact().kernels;
  if (static_cast<size_t>(kernel) >= kernels.size())
    return fail(kinds::kBadArtifact, "the model has no kernel ", kernel);
  return queue.launch({kernels[kernel].name,
                       code.getFunction(kernel),
                       {gridX, gridY, gridZ},
                       {blockX, blockY, blockZ},
                       sharedBytes,
                       parameters,
                       {extents, static_cast<size_t>(extentCount)}});
}

Status HostRun::write(void *to, const void *host, int64_t bytes) {
  if (bytes > 0 && !queue.getDevice().isCpu())
    MEMPLAN_TRY(assign(host, scratch.pin(host, bytes)));
  return queue.upload(to, host, bytes);
}

Status HostRun::read(void *host, const void *from, int64_t bytes) {
  if (queue.getDevice().isCpu())
    return queue.download(host, from, bytes);
  if (model.getArtifact().replayable)
    return fail(kinds::kBadArtifact,
                "the model reads device data, yet claims to be replayable");
  MEMPLAN_TRY(queue.fenced([&] { return queue.download(host, from, bytes); }));
  MEMPLAN_TRY(queue.drain());
  scratch.forgetPinned();
  // Host code must not go on to branch on what a failed kernel left.
  return takeFailedAssertion(model.getArtifact(), assertionFlag);
}

Status HostRun::encodeTensorMap(void *host, const MemPlanTensorMapSpec *spec) {
  constexpr size_t kMaxRank = std::size(MemPlanTensorMapSpec{}.sizes);
  uint64_t sizes[kMaxRank] = {}, strides[kMaxRank] = {};
  uint32_t box[kMaxRank] = {}, elementStrides[kMaxRank] = {};
  std::ranges::copy(spec->sizes, sizes);
  std::ranges::copy(spec->strides, strides);
  std::ranges::copy(spec->box, box);
  std::ranges::fill(elementStrides, 1);

  cu::TensorMap map{};
  MEMPLAN_TRY(queue.getDevice().call(
      core::calls::tensorMapEncodeTiled, &map, spec->dataType, spec->rank,
      spec->address, sizes, strides, box, elementStrides, spec->interleave,
      spec->swizzle, spec->l2Promotion, spec->fill));
  std::memcpy(host, &map, sizeof map);
  return {};
}

static Status describeFailure(const char *message, const int64_t *values,
                              int64_t valueCount) {
  std::string_view rest = message;
  std::string_view kind = kinds::kAssertionFailed;
  size_t kindEnd = rest.find("] ");
  if (rest.starts_with('[') && kindEnd != rest.npos && kindEnd > 1) {
    kind = rest.substr(1, kindEnd - 1);
    rest.remove_prefix(kindEnd + 2);
  }
  std::string detail;
  for (int64_t value : std::span(values, valueCount)) {
    size_t hole = rest.find("{}");
    if (hole == rest.npos)
      break;
    detail += concat(rest.substr(0, hole), value);
    rest.remove_prefix(hole + 2);
  }
  return {std::string(kind), concat(detail, rest)};
}

Status HostRun::stop(const char *message, const int64_t *values,
                     int64_t valueCount) {
  return describeFailure(message, values, valueCount);
}

/// A method of HostRun as a C function that returns only on success.
template <auto Method, typename Return, typename... Parameters>
static Return forward(MemPlanHostFrame *frame, Parameters... parameters) {
  auto &run = static_cast<HostRun &>(*frame);
  [[maybe_unused]] std::conditional_t<std::is_void_v<Return>, int, Return>
      value{};
  run.outcome = catchingBadAlloc([&] {
    if constexpr (std::is_void_v<Return>)
      return (run.*Method)(parameters...);
    else
      return assign(value, (run.*Method)(parameters...));
  });
  if (!run.outcome.ok())
    std::longjmp(run.exit, 1);
  return static_cast<Return>(value);
}

static constexpr MemPlanHostCalls kHostCalls = {
    .launch = forward<&HostRun::launch>,
    .copy = forward<&HostRun::copy>,
    .fill = forward<&HostRun::fill>,
    .write = forward<&HostRun::write>,
    .read = forward<&HostRun::read>,
    .allocate = forward<&HostRun::allocate>,
    .release = forward<&HostRun::release>,
    .result = forward<&HostRun::result>,
    .tensorMap = forward<&HostRun::tensorMap>,
    .texture = forward<&HostRun::texture>,
    .fail = forward<&HostRun::stop>,
    .symbol = forward<&HostRun::symbol>,
    .parallel = forward<&HostRun::parallel>,
    .workspace = forward<&HostRun::reserve>,
    .countTransfer = forward<&HostRun::countTransfer>,
    .encodeTensorMap = forward<&HostRun::encodeTensorMap>,
    .print = forward<&HostRun::print>,
};

Status core::runHostCode(const HostServices &services,
                         const MemPlanHostFrame &frame) {
  HostRun run{frame, services};
  run.calls = &kHostCalls;
  run.arguments = run.bindings.beginHostCode();
  enterHostCode(run, run.model.getEntry());
  MEMPLAN_TRY(run.outcome);
  return run.bindings.endHostCode();
}

namespace {
/// A run that ends as soon as it has stated the size of its workspace.
struct WorkspaceQuery : MemPlanHostFrame {
  Status outcome;
  int64_t bytes = 0;
  std::jmp_buf exit;
};

/// Stands for any call, and does nothing.
struct Ignored {
  template <typename Result, typename... Parameters>
  using Call = Result (*)(Parameters...);

  template <typename Result, typename... Parameters>
  constexpr operator Call<Result, Parameters...>() const {
    return [](Parameters...) { return Result(); };
  }
};
} // namespace

/// Before that, it may fail, and nothing else that it asks for is of use.
static constexpr MemPlanHostCalls kQueryCalls = {
    .launch = Ignored(),
    .copy = Ignored(),
    .fill = Ignored(),
    .write = Ignored(),
    .read = Ignored(),
    .allocate = Ignored(),
    .release = Ignored(),
    .result = Ignored(),
    .tensorMap = Ignored(),
    .texture = Ignored(),
    .fail =
        [](MemPlanHostFrame *frame, const char *message, const int64_t *values,
           int64_t count) {
          auto *query = static_cast<WorkspaceQuery *>(frame);
          query->outcome = describeFailure(message, values, count);
          std::longjmp(query->exit, 1);
        },
    .symbol = Ignored(),
    .parallel = Ignored(),
    .workspace = [](MemPlanHostFrame *frame, int64_t bytes) -> void * {
      auto *query = static_cast<WorkspaceQuery *>(frame);
      query->bytes = bytes;
      std::longjmp(query->exit, 1);
    },
    .countTransfer = Ignored(),
    .encodeTensorMap = Ignored(),
    .print = Ignored()};

Result<int64_t> core::queryWorkspace(const Model &model, size_t entry,
                                     std::span<const int64_t> sizes) {
  const Artifact &artifact = model.getArtifact();
  const Signature &signature = artifact.entries[entry];
  std::vector<std::vector<int64_t>> shapes;
  size_t count = 0;
  for (const Value &argument : signature.arguments) {
    std::vector<int64_t> &shape = shapes.emplace_back();
    for (auto [size, bound] : argument.shape) {
      if (size == kDynamic && count++ < sizes.size()) {
        size = sizes[count - 1];
        if (size < 0 || (bound != kDynamic && size > bound))
          return fail(kinds::kOutOfBounds, describeType(argument),
                      " cannot have a size of ", size);
      }
      shape.push_back(size);
    }
  }
  if (count != sizes.size())
    return fail(kinds::kBadUsage, "the arguments have ", count,
                " dynamic dimensions, and ", sizes.size(), " sizes were given");
  if (signature.scaledDims == 0)
    return signature.workspaceBytes.value_or(artifact.workspace.bytes);

  // Scalars are loaded before the workspace is asked for, and then not used.
  alignas(kMaxScalarBytes) char zeros[kMaxScalarBytes] = {};
  std::vector<MemPlanHostArgument> arguments;
  arguments.reserve(shapes.size());
  for (const std::vector<int64_t> &shape : shapes)
    arguments.push_back({zeros, shape.data()});
  WorkspaceQuery query{{.calls = &kQueryCalls,
                        .arguments = arguments.data(),
                        .entry = static_cast<int64_t>(entry)}};
  enterHostCode(query, model.getEntry());
  MEMPLAN_TRY(query.outcome);
  return query.bytes;
}
