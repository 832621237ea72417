//===- Driver.cpp - Filling the table from a shared library ---------------===//

#include "Runtime/Driver.h"

#include "Runtime/Errors.h"

#include <dlfcn.h>

using namespace memplan::runtime;

Result<Driver> memplan::runtime::loadDriver(const std::string &library) {
  void *handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!handle)
    return fail(kinds::kNoDriver, "cannot load the CUDA driver: ", dlerror());
  if (void *getTable = dlsym(handle, "memplanSimulatorDriver"))
    return *reinterpret_cast<const Driver *(*)()>(getTable)();

  const char *missing = nullptr;
  auto find = [&](const char *symbol) {
    void *address = dlsym(handle, symbol);
    if (!address && !missing)
      missing = symbol;
    return address;
  };
  Driver driver;
#define MEMPLAN_FIND(member, symbol, parameters)                               \
  driver.member = reinterpret_cast<decltype(driver.member)>(find(#symbol));
  MEMPLAN_DRIVER_FUNCTIONS(MEMPLAN_FIND)
#undef MEMPLAN_FIND
  if (!missing)
    return driver;
  dlclose(handle);
  return fail(kinds::kNoDriver, library, " has no ", missing,
              "; a driver for CUDA 12.0 or later is needed");
}
