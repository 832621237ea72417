//===- TestModels.cpp - Models with host code written in C++ --------------===//

#include "TestModels.h"

#include "Runtime/Handles.h"

using namespace memplan;
using namespace memplan::runtime;
using namespace memplan::runtime::test;

enum : int64_t { kAdd, kScale, kCheck };
static constexpr int64_t kMaxVectorBytes = kMaxLength * sizeof(float);

static std::string toBytes(const Floats &values) {
  return {reinterpret_cast<const char *>(values.data()),
          values.size() * sizeof(float)};
}

static Artifact makeArtifact() {
  Value vector{"", "f32", 4, {{kDynamic, kMaxLength}}, 16};
  return {.entries = {{"main", {vector, vector}, {vector}}},
          .target = "sm_90",
          .workspace = {kMaxVectorBytes, 16},
          .weights = toBytes(Floats(kMaxLength, 100)),
          .modules = {{.name = "kernels", .bitcode = std::string("any")}},
          .kernels = {{"add"}, {"scale"}, {"check"}},
          .assertions = {"x is negative"}};
}

/// One block for each element. Only the last buffer is written.
template <size_t Count>
static void launchOver(MemPlanHostFrame *frame, int64_t kernel, int64_t length,
                       std::array<void *, Count> buffers) {
  void *parameters[Count];
  MemPlanExtent extents[Count];
  for (size_t index = 0; index < Count; ++index) {
    parameters[index] = static_cast<void *>(&buffers[index]);
    bool isFlag = buffers[index] == frame->assertionFlag;
    extents[index] = {
        static_cast<int64_t>(index), buffers[index], isFlag ? 4 : length * 4,
        index + 1 == Count ? kMemPlanRead | kMemPlanWrite : kMemPlanRead, "v"};
  }
  frame->calls->launch(frame, kernel, length, 1, 1, 1, 1, 1, 0, parameters,
                       extents, Count);
}

static int64_t getCommonLength(MemPlanHostFrame *frame) {
  int64_t lengths[] = {*frame->arguments[0].sizes, *frame->arguments[1].sizes};
  if (lengths[0] != lengths[1])
    frame->calls->fail(frame, "[shape-mismatch] x has {} elements and y {}",
                       lengths, 2);
  return lengths[0];
}

static void runAdd(MemPlanHostFrame *frame) {
  int64_t length = getCommonLength(frame);
  void *x = frame->arguments[0].data, *y = frame->arguments[1].data;
  void *sum = frame->calls->result(frame, 0, &length);
  launchOver<2>(frame, kCheck, length, {x, frame->assertionFlag});
  launchOver<3>(frame, kAdd, length, {x, y, frame->workspace});
  launchOver<3>(frame, kAdd, length, {frame->workspace, frame->weights, sum});
}

TestModel test::makeAddModel() { return {makeArtifact(), runAdd}; }

static void runCpuAdd(MemPlanHostFrame *frame) {
  int64_t length = getCommonLength(frame);
  auto floats = [](void *data) { return static_cast<float *>(data); };
  float *sum = floats(frame->calls->result(frame, 0, &length));
  float *partial = floats(frame->workspace);
  for (int64_t i = 0; i < length; ++i)
    partial[i] = floats(frame->arguments[0].data)[i] +
                 floats(frame->arguments[1].data)[i];
  for (int64_t i = 0; i < length; ++i)
    sum[i] = partial[i] + floats(frame->weights)[i];
}

TestModel test::makeCpuAddModel() {
  TestModel model{makeArtifact(), runCpuAdd};
  model.artifact.target = "cpu";
  model.artifact.modules.clear();
  model.artifact.kernels.clear();
  return model;
}

/// An 8 by 8 image in the workspace, and its tensor map after it.
static void describeImage(MemPlanHostFrame *frame) {
  char *image = static_cast<char *>(frame->workspace);
  frame->calls->fill(frame, image, 0, 1, 128);
  frame->calls->fill(frame, image + 128, 0, 2, 64);
  constexpr int64_t kFloat32 = 7;
  MemPlanTensorMapSpec map{.address = image,
                           .dataType = kFloat32,
                           .rank = 2,
                           .sizes = {8, 8},
                           .strides = {32},
                           .box = {4, 4}};
  frame->calls->tensorMap(frame, image + 256, &map);
  MemPlanTextureSpec texture{image, 4, 8, 8, 32, 1};
  frame->calls->texture(frame, &texture);
}

template <bool Replayable>
static void runBusy(MemPlanHostFrame *frame) {
  const MemPlanHostCalls &calls = *frame->calls;
  int64_t length = *frame->arguments[0].sizes;
  void *result = calls.result(frame, 0, &length);
  describeImage(frame);

  constexpr int64_t kOneAsFloat = 0x3f800000;
  void *ones = calls.allocate(frame, length * 4, 64);
  calls.fill(frame, ones, kOneAsFloat, 4, length);
  launchOver<3>(frame, kAdd, length,
                {frame->arguments[0].data, frame->state, frame->staging});
  calls.copy(frame, frame->state, frame->staging, length * 4);
  launchOver<3>(frame, kAdd, length, {frame->state, ones, result});
  calls.release(frame, ones);

  void *factor = calls.symbol(frame, 0, "factor");
  float scalar = *static_cast<float *>(frame->arguments[1].data);
  if (!Replayable) {
    calls.write(frame, frame->workspace, &scalar, 4);
    scalar = 0;
    calls.read(frame, &scalar, frame->workspace, 4);
  }
  calls.write(frame, factor, &scalar, 4);
  launchOver<1>(frame, kScale, length, {result});
}

TestModel test::makeBusyModel(bool replayable) {
  TestModel model{makeArtifact(), replayable ? runBusy<true> : runBusy<false>};
  Artifact &artifact = model.artifact;
  artifact.entries[0].arguments[1] = {"s", "f32", 4, {}, 4, /*scalar=*/true};
  artifact.workspace = {384, 512};
  artifact.staging = {kMaxVectorBytes, 16};
  artifact.state = toBytes(Floats(kMaxLength / 2, 0));
  artifact.stateBytes = kMaxVectorBytes;
  artifact.modules[0].constants = {{"factor", toBytes({1})}};
  artifact.modules[0].isWritten = true;
  artifact.kernels[kScale].sharedBytes = 65536;
  artifact.replayable = replayable;
  return model;
}

Result<Device> test::openDevice(const Driver &driver) {
  std::shared_ptr<core::Device> device;
  MEMPLAN_TRY(assign(device, core::Device::open(driver, 0)));
  return Device(new MemPlanDevice{device});
}

Buffer test::makeMapped(const Device &device, const Floats &values) {
  return take(
      Buffer::adopt(device, HostVector<float>(values.begin(), values.end())));
}

Floats test::getFloats(const Buffer &buffer) {
  const float *data = buffer.getHostData<float>();
  EXPECT_OK(sim::checkHostAccess(data, buffer.getBytes(), /*writes=*/false));
  size_t count = buffer.getBytes() / sizeof(float);
  return {data, data + count};
}

Floats test::readFloats(Context &context) {
  Floats values(take(context.getResultSizes(0, 1))[0]);
  EXPECT_OK(
      context.readResult(0, values.data(), values.size() * sizeof(float)));
  return values;
}

void SimulatedTest::open(const sim::DeviceModel &chip) {
  device = Device();
  sim::reset(chip);
  device = take(openDevice(getTestDriver()));
}

void SimulatedTest::TearDown() {
  EXPECT_OK(device.takeCleanupError());
  device = Device();
  EXPECT_EQ(sim::getStatistics().liveObjects, 0);
}

Context SimulatedTest::makeAdder(const Floats &x, const Floats &y,
                                 const MemPlanContextOptions &options) {
  Context context = take(Context::create(load(add), options));
  EXPECT_OK(context.bindArgument(0, makeMapped(device, x), {std::ssize(x)}));
  EXPECT_OK(context.bindArgument(1, makeMapped(device, y), {std::ssize(y)}));
  return context;
}
