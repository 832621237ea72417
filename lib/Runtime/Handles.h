//===- Handles.h - What the C API's handles hold ----------------*- C++ -*-===//

#ifndef MEMPLAN_RUNTIME_HANDLES_H
#define MEMPLAN_RUNTIME_HANDLES_H

#include "Runtime/Context.h"

struct MemPlanDevice {
  std::shared_ptr<memplan::runtime::core::Device> object;
};
struct MemPlanBuffer {
  memplan::runtime::core::BufferRef object;
};
struct MemPlanEvent {
  std::shared_ptr<memplan::runtime::core::Event> object;
};
struct MemPlanModel {
  std::shared_ptr<memplan::runtime::core::Model> object;
};
struct MemPlanContext {
  std::unique_ptr<memplan::runtime::core::Context> object;
  std::string profileText;
};

namespace memplan::runtime::core {

/// Null for success.
MemPlanError *toError(Status status) noexcept;

/// Refuses null for any of `pointers`, then runs `body`.
template <typename Body, typename... Pointees>
MemPlanError *guard(const char *function, Body &&body, Pointees *...pointers) {
  return toError(catchingBadAlloc([&] {
    if ((!pointers || ...))
      return fail(kinds::kBadUsage, function, " was given a null pointer");
    return body();
  }));
}

/// Makes an object while `device` is current, and hands out a handle to it. On
/// failure the handle is null.
template <typename Handle, typename Make>
Status createHandle(const Device &device, Handle **handle, Make &&make) {
  *handle = nullptr;
  auto created = std::make_unique<Handle>();
  MEMPLAN_TRY(
      device.whileCurrent([&] { return assign(created->object, make()); }));
  *handle = created.release();
  return {};
}

} // namespace memplan::runtime::core

#endif // MEMPLAN_RUNTIME_HANDLES_H
