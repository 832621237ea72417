// The simulator, except that it launches no kernel.

#include "Runtime/Driver.h"

#include <dlfcn.h>

using memplan::runtime::Driver;

extern "C" const Driver *memplanSimulatorDriver() {
  void *getTable = dlsym(dlopen(SIMULATOR, RTLD_NOW), "memplanSimulatorDriver");
  static Driver driver = *reinterpret_cast<const Driver *(*)()>(getTable)();
  driver.launchKernel = [](auto...) {
    return memplan::runtime::cu::Result::Success;
  };
  return &driver;
}
