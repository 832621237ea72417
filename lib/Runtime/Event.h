//===- Event.h - A point in a stream's work ---------------------*- C++ -*-===//

#ifndef MEMPLAN_RUNTIME_EVENT_H
#define MEMPLAN_RUNTIME_EVENT_H

#include "Runtime/Device.h"

namespace memplan::runtime::core {

/// Until it is first recorded, an event counts as reached.
class Event {
public:
  static Result<std::shared_ptr<Event>> create(std::shared_ptr<Device> device) {
    auto self = std::make_shared<Event>();
    self->device = std::move(device);
    MEMPLAN_TRY(self->event.create(*self->device, calls::eventCreate,
                                   cu::kEventDisableTiming));
    return self;
  }

  Status record(cu::Stream stream) {
    return device->call(calls::eventRecord, get(), stream);
  }
  Status wait() { return device->call(calls::eventSynchronize, get()); }
  Result<bool> isReached() {
    Status status = device->call(calls::eventQuery, get());
    if (status.getDriverResult() == static_cast<int>(cu::Result::NotReady))
      return false;
    MEMPLAN_TRY(status);
    return true;
  }

  Device &getDevice() const { return *device; }
  cu::Event get() const { return event.get(); }

private:
  std::shared_ptr<Device> device;
  Owned<cu::Event, calls::eventDestroy> event;
};

} // namespace memplan::runtime::core

#endif // MEMPLAN_RUNTIME_EVENT_H
