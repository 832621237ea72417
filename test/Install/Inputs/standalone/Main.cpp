//===- Main.cpp - The solver and the runtime, with no MLIR ----------------===//

#include "memplan/Runtime/Runtime.h"
#include "memplan/Solver/Solver.h"

#include <cstdio>

int main() {
  memplan::solver::Problem problem{
      .buffers = {{"a", 0, 2, 100}, {"b", 1, 3, 20}, {"c", 2, 4, 100}}};
  long long peak = memplan::solver::solve(problem).peak;

  MemPlanDevice *device = nullptr;
  if (memplanDeviceOpenCpu(&device))
    return 1;
  std::printf("peak %lld on %s\n", peak, memplanDeviceName(device));
  memplanDeviceDestroy(device);
}
