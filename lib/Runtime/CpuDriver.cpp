//===- CpuDriver.cpp - The driver table for CPU models --------------------===//

#include "Runtime/CpuDriver.h"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <new>

using namespace memplan::runtime;

using Clock = std::chrono::steady_clock;

static Clock::time_point &getTime(cu::Event event) {
  return *reinterpret_cast<Clock::time_point *>(event);
}

template <typename... Parameters>
static cu::Result doNothing(Parameters...) {
  return cu::Result::Success;
}

template <typename... Parameters>
static cu::Result notSupported(Parameters...) {
  return cu::Result::NotSupported;
}

template <typename Pointer, typename... Flags>
static cu::Result allocateOnHeap(Pointer *pointer, size_t bytes, Flags...) {
  void *memory = nullptr;
  if (posix_memalign(&memory, cu::kAllocationAlignment, bytes) != 0)
    return cu::Result::OutOfMemory;
  *pointer = reinterpret_cast<Pointer>(memory);
  return cu::Result::Success;
}

template <typename Pointer>
static cu::Result freeOnHeap(Pointer pointer) {
  std::free(reinterpret_cast<void *>(pointer));
  return cu::Result::Success;
}

template <typename To, typename From>
static cu::Result copyNow(To to, From from, size_t bytes, cu::Stream) {
  std::memmove(reinterpret_cast<void *>(to),
               reinterpret_cast<const void *>(from), bytes);
  return cu::Result::Success;
}

template <typename Element>
static cu::Result fillNow(cu::Address to, Element value, size_t count,
                          cu::Stream) {
  std::fill_n(reinterpret_cast<Element *>(to), count, value);
  return cu::Result::Success;
}

static void addMemory(Driver &driver) {
  driver.memAlloc = allocateOnHeap;
  driver.memHostAlloc = allocateOnHeap;
  driver.memFree = freeOnHeap;
  driver.memFreeHost = freeOnHeap;
  driver.memHostRegister = doNothing;
  driver.memHostUnregister = doNothing;
  driver.memHostGetDevicePointer = [](cu::Address *address, void *host,
                                      unsigned) {
    *address = reinterpret_cast<cu::Address>(host);
    return cu::Result::Success;
  };
  driver.memcpyHtoDAsync = copyNow;
  driver.memcpyDtoHAsync = copyNow;
  driver.memcpyAsync = copyNow;
  driver.memsetD8Async = fillNow;
  driver.memsetD16Async = fillNow;
  driver.memsetD32Async = fillNow;
}

/// An event is the time at which it was recorded, if it is one that times.
static void addEvents(Driver &driver) {
  driver.eventCreate = [](cu::Event *event, unsigned flags) {
    if (flags & cu::kEventDisableTiming)
      return cu::Result::Success;
    *event = reinterpret_cast<cu::Event>(new (std::nothrow) Clock::time_point);
    return *event ? cu::Result::Success : cu::Result::OutOfMemory;
  };
  driver.eventDestroy = [](cu::Event event) {
    delete &getTime(event);
    return cu::Result::Success;
  };
  driver.eventRecord = [](cu::Event event, cu::Stream) {
    if (event)
      getTime(event) = Clock::now();
    return cu::Result::Success;
  };
  driver.eventElapsedTime = [](float *milliseconds, cu::Event start,
                               cu::Event end) {
    using Milliseconds = std::chrono::duration<float, std::milli>;
    *milliseconds = Milliseconds(getTime(end) - getTime(start)).count();
    return cu::Result::Success;
  };
  driver.eventQuery = doNothing;
  driver.eventSynchronize = doNothing;
}

static Driver makeCpuDriver() {
  Driver driver;
#define MEMPLAN_REFUSE(member, symbol, parameters) driver.member = notSupported;
  MEMPLAN_DRIVER_FUNCTIONS(MEMPLAN_REFUSE)
#undef MEMPLAN_REFUSE
  driver.ctxPushCurrent = doNothing;
  driver.ctxPopCurrent = doNothing;
  driver.streamCreate = doNothing;
  driver.streamSynchronize = doNothing;
  driver.streamWaitEvent = doNothing;
  addMemory(driver);
  addEvents(driver);
  return driver;
}

const Driver &memplan::runtime::getCpuDriver() {
  static const Driver driver = makeCpuDriver();
  return driver;
}
