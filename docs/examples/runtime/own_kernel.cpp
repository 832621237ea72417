// Runs a generated kernel and then a hand-written one on the same host memory.

#include "add_then_scale.h"

#include "memplan/Runtime/RuntimeCxx.h"

#include <cstdio>
#include <cstdlib>

using namespace memplan::runtime;

static void check(const Status &status) {
  if (status.ok())
    return;
  std::fprintf(stderr, "%s\n", status.getMessage().c_str());
  std::exit(1);
}

template <typename T>
static T check(Result<T> result) {
  check(result.status());
  return *std::move(result);
}

int main() {
  constexpr int kLength = ADD_THEN_SCALE_ARGUMENT0_BYTES / sizeof(float);
  HostVector<float> x(kLength), y(kLength);
  for (int i = 0; i < kLength; ++i) {
    x[i] = i;
    y[i] = 2 * i;
  }

  Device device = check(Device::openCuda());
  Model model = check(Model::load(device, add_then_scale_program));
  Context context = check(Context::create(model));
  Buffer out = check(Buffer::adopt(device, HostVector<float>(kLength)));
  // The context keeps these two alive for as long as it needs them.
  check(context.bindArgument(0, check(Buffer::adopt(device, std::move(x)))));
  check(context.bindArgument(1, check(Buffer::adopt(device, std::move(y)))));
  check(context.bindArgument(2, out));
  check(context.setScalar(3, 10.0F));

  Event done = check(Event::create(device));
  check(context.run({}, done.get()));
  check(done.wait());

  int right = 0;
  for (int i = 0; i < kLength; ++i)
    right += out.getHostData<float>()[i] == 30 * i;
  std::printf("%d of %d values are right, and %d bytes were copied\n", right,
              kLength, static_cast<int>(context.getCounters().copiedBytes));
  return right == kLength ? 0 : 1;
}
