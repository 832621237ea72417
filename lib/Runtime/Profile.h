//===- Profile.h - Times and bandwidths of a stream's work ------*- C++ -*-===//

#ifndef MEMPLAN_RUNTIME_PROFILE_H
#define MEMPLAN_RUNTIME_PROFILE_H

#include "Runtime/Device.h"

#include <vector>

namespace memplan::runtime::core {

enum class Activity : uint8_t { Kernel, Transfer, Fill, HostCode };

/// Brackets each piece of work with two events, and reads them once the stream
/// has drained.
class Profile {
public:
  explicit Profile(Device &device) : device(device) {}

  /// Times what `enqueue` puts on `stream`. `name` must outlive the profile.
  template <typename Enqueue>
  Status measure(cu::Stream stream, Activity activity, std::string_view name,
                 int64_t bytes, Enqueue &&enqueue) {
    Span span{activity, name, bytes};
    MEMPLAN_TRY(assign(span.startEvent, stamp(stream)));
    MEMPLAN_TRY(enqueue());
    MEMPLAN_TRY(assign(span.endEvent, stamp(stream)));
    spans.push_back(span);
    return {};
  }

  /// Turns events into times. The stream must be idle.
  Status collect();

  /// One row for each kernel and kind of transfer, slowest first.
  std::string renderTable() const;
  /// The Trace Event format, which Chrome and Perfetto open.
  std::string renderTrace() const;

private:
  struct Span {
    Activity activity;
    std::string_view name;
    int64_t bytes;
    cu::Event startEvent = nullptr;
    cu::Event endEvent = nullptr;
    /// Both in microseconds.
    double start = 0;
    double duration = 0;
  };

  Result<cu::Event> stamp(cu::Stream stream);
  Result<double> getMicroseconds(cu::Event from, cu::Event to) const;
  std::string describeClock() const;

  Device &device;
  std::vector<Span> spans;
  size_t spansCollected = 0;
  /// The first is the origin of time; the others are used again.
  std::vector<Owned<cu::Event, calls::eventDestroy>> events;
  size_t eventsInUse = 0;
};

} // namespace memplan::runtime::core

#endif // MEMPLAN_RUNTIME_PROFILE_H
