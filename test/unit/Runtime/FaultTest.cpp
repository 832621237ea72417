//===- FaultTest.cpp - Each driver call fails in turn ---------------------===//

#include "TestModels.h"

#include "Runtime/Errors.h"

#include <algorithm>
#include <set>

using namespace memplan;
using namespace memplan::runtime;
using namespace memplan::runtime::test;

namespace {
/// Counts the calls to a driver, and fails the one that is due.
struct Injector {
  int64_t calls = 0;
  int64_t due = -1;
  std::string failed;
};
} // namespace

static Injector injector;

/// A call that gives something back, or ends something, does so even as it
/// reports an error. Otherwise no caller could avoid a leak.
static bool actsDespiteFailing(std::string_view symbol) {
  return std::ranges::any_of(
      std::array{"Destroy", "Free", "Unload", "Unregister", "Release", "Pop",
                 "EndCapture", "Synchronize"},
      [&](const char *word) { return symbol.find(word) != symbol.npos; });
}

template <typename Call>
static cu::Result intercept(std::string_view symbol, Call call) {
  if (symbol == "cuGetErrorName" || injector.calls++ != injector.due)
    return call();
  injector.failed = symbol;
  if (actsDespiteFailing(symbol))
    call();
  return cu::Result::Unknown;
}

static Driver makeFaultyDriver() {
  Driver driver = getTestDriver();
#define MEMPLAN_INTERCEPT(member, symbol, parameters)                          \
  driver.member = [](auto... arguments) {                                      \
    return intercept(#symbol,                                                  \
                     [&] { return getTestDriver().member(arguments...); });    \
  };
  MEMPLAN_DRIVER_FUNCTIONS(MEMPLAN_INTERCEPT)
#undef MEMPLAN_INTERCEPT
  return driver;
}

namespace {
/// A session that makes every kind of call. It tries each failed step again,
/// as a server would, and must still end with the right answer.
class Session {
public:
  void run(TestModel &busy, bool profile);
  std::vector<Status> failures;

private:
  template <typename Step>
  void retry(Step step) {
    Status status = step();
    if (status.ok())
      return;
    failures.push_back(status);
    if (status = step(); !status.ok())
      throw std::runtime_error("after " + injector.failed + ": " +
                               status.getMessage());
  }
  template <typename Make>
  auto create(Make make) {
    std::remove_reference_t<decltype(*make())> object;
    retry([&] { return assign(object, make()); });
    return object;
  }
  void useModel(const Device &device, TestModel &busy, bool profile);
};
} // namespace

void Session::useModel(const Device &device, TestModel &busy, bool profile) {
  MemPlanProgram program = busy.getProgram();
  Model model = create([&] { return Model::load(device, program); });
  Context context =
      create([&] { return Context::create(model, {.profile = profile}); });
  // Zeros leave the model's state alone, however often a run is repeated.
  Buffer x =
      create([&] { return Buffer::adopt(device, HostVector<float>(2)); });
  Event done = create([&] { return Event::create(device); });

  retry([&] { return context.bindArgument(0, x, {2}); });
  // The first is recorded, the second launched directly, and the third updates.
  for (float factor : {2, 3, 3}) {
    retry([&] { return context.setScalar(1, factor); });
    retry([&] { return context.run({done.get()}, done.get()); });
  }
  retry([&] { return done.isReached().status(); });
  retry([&] { return done.wait(); });
  Floats values(2);
  retry([&] { return context.readResult(0, values.data(), 8); });
  EXPECT_EQ(values, Floats({3, 3})) << "after " << injector.failed;
}

void Session::run(TestModel &busy, bool profile) {
  Device device = create([] { return openDevice(makeFaultyDriver()); });
  useModel(device, busy, profile);
  if (Status status = device.takeCleanupError(); !status.ok())
    failures.push_back(status);
}

/// Returns the functions that were made to fail.
static std::set<std::string> failEachCall(bool profile) {
  TestModel busy = makeBusyModel(/*replayable=*/!profile);
  std::set<std::string> symbols;
  for (int64_t due = 0; !testing::Test::HasFailure(); ++due) {
    sim::reset();
    injector = {.due = due};
    Session session;
    session.run(busy, profile);
    if (injector.failed.empty())
      break;
    SCOPED_TRACE(concat("call ", due, ", ", injector.failed));
    symbols.insert(injector.failed);

    // With no context, a destructor can free nothing.
    bool inDestructor = injector.failed == "cuCtxPushCurrent_v2";
    if (!inDestructor)
      EXPECT_EQ(sim::getStatistics().liveObjects, 0);
    // The device's own release has no handle left to report through.
    if (injector.calls == due + 1)
      continue;
    EXPECT_EQ(session.failures.size(), 1U);
    for (const Status &failure : session.failures) {
      EXPECT_FAILURE(failure, injector.failed + " returned CUDA_ERROR_UNKNOWN");
      EXPECT_EQ(failure.getDriverResult(), 999);
    }
  }
  return symbols;
}

TEST(FaultTest, EveryFailureIsReportedAndSurvivedWithNoLeak) {
  std::set<std::string> symbols = failEachCall(/*profile=*/false);
  symbols.merge(failEachCall(/*profile=*/true));
  std::set<std::string> untried;
#define MEMPLAN_NOTE(member, symbol, parameters)                               \
  if (!symbols.contains(#symbol))                                              \
    untried.insert(#symbol);
  MEMPLAN_DRIVER_FUNCTIONS(MEMPLAN_NOTE)
#undef MEMPLAN_NOTE
  // These explain other failures, or load what the simulator cannot.
  EXPECT_EQ(untried, std::set<std::string>({"cuGetErrorName", "cuMemGetInfo_v2",
                                            "cuModuleLoadData"}));
}
