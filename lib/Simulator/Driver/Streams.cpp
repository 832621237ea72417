//===- Streams.cpp - Streams and events -----------------------------------===//

#include "Simulator/Driver/Device.h"

using namespace memplan::sim;

Stream *Device::findStream(cu::Stream stream) {
  return stream ? streams.find(stream) : &defaultStream;
}

MaybeFault Device::checkCaptureAllows() {
  for (auto &[id, stream] : streams.objects) {
    const std::optional<Capture> &capture = stream.capture;
    if (capture && capture->mode != cu::CaptureMode::Relaxed &&
        (capture->mode == cu::CaptureMode::Global ||
         capture->thread == std::this_thread::get_id()))
      return spoilCapture(stream, cu::Result::StreamCaptureUnsupported,
                          "the call is not allowed");
  }
  return std::nullopt;
}

/// The default stream and the blocking ones each wait for the other.
void Device::orderWithDefaultStream(cu::Stream stream) {
  for (auto &[id, other] : streams.objects) {
    if (other.isBlocking && !stream)
      timeline.wait(0, timeline.record(id));
    else if (other.isBlocking && id == getQueue(stream))
      timeline.wait(id, timeline.record(0));
  }
}

MaybeFault Device::enqueue(cu::Stream handle, WorkRef work) {
  Stream *stream = findStream(handle);
  if (!stream)
    return invalidHandle("stream");
  if (!stream->capture) {
    orderWithDefaultStream(handle);
    return timeline.enqueue(getQueue(handle), std::move(work));
  }
  if (stream->capture->isInvalidated)
    return Fault{cu::Result::StreamCaptureInvalidated,
                 "an earlier error spoiled the capture"};
  stream->capture->graph.push_back(std::move(work));
  return std::nullopt;
}

MaybeFault Device::submit(cu::Stream stream, Work work) {
  return enqueue(stream, std::make_shared<Work>(std::move(work)));
}

MaybeFault Device::finish(const Timeline::MarkRef &mark) {
  stickyFault = timeline.finish(mark);
  if (stickyFault)
    timeline = {};
  return stickyFault;
}

MaybeFault Device::streamCreate(cu::Stream *stream, unsigned flags) {
  if (flags & ~cu::kStreamNonBlocking)
    return invalidValue("flags ", flags, " are unknown");
  *stream = streams.add({.isBlocking = !flags});
  ++statistics.objectsCreated;
  return std::nullopt;
}

MaybeFault Device::streamDestroy(cu::Stream stream) {
  if (!streams.erase(stream))
    return invalidHandle("stream");
  timeline.retire(getQueue(stream));
  return std::nullopt;
}

MaybeFault Device::streamSynchronize(cu::Stream handle) {
  Stream *stream = findStream(handle);
  if (!stream)
    return invalidHandle("stream");
  if (stream->capture)
    return spoilCapture(*stream, cu::Result::StreamCaptureUnsupported,
                        "the host waits");
  orderWithDefaultStream(handle);
  return finish(timeline.record(getQueue(handle)));
}

static Fault refuseCapturedEvent() {
  return {cu::Result::CapturedEvent, "the event was recorded in a capture"};
}

MaybeFault Device::streamWaitEvent(cu::Stream handle, cu::Event eventHandle,
                                   unsigned flags) {
  Stream *stream = findStream(handle);
  StreamEvent *event = events.find(eventHandle);
  if (!stream || !event)
    return invalidHandle(stream ? "event" : "stream");
  if (flags || event->isCaptured)
    return Fault{cu::Result::NotSupported,
                 "a capture that spans streams is not simulated"};
  if (!event->mark)
    return std::nullopt;
  if (stream->capture)
    return spoilCapture(*stream, cu::Result::StreamCaptureIsolation,
                        "work from outside is waited for");
  timeline.wait(getQueue(handle), event->mark);
  return std::nullopt;
}

MaybeFault Device::eventCreate(cu::Event *event, unsigned flags) {
  constexpr unsigned kBlockingSync = 1;
  if (flags & ~(cu::kEventDisableTiming | kBlockingSync))
    return invalidValue("flags ", flags, " are not simulated");
  *event = events.add({.isTimed = !(flags & cu::kEventDisableTiming)});
  ++statistics.objectsCreated;
  return std::nullopt;
}

MaybeFault Device::eventDestroy(cu::Event event) {
  return events.erase(event) ? MaybeFault() : invalidHandle("event");
}

MaybeFault Device::eventRecord(cu::Event eventHandle, cu::Stream handle) {
  Stream *stream = findStream(handle);
  StreamEvent *event = events.find(eventHandle);
  if (!stream || !event)
    return invalidHandle(stream ? "event" : "stream");
  *event = {.isTimed = event->isTimed,
            .isCaptured = stream->capture.has_value()};
  if (event->isCaptured)
    return std::nullopt;
  orderWithDefaultStream(handle);
  event->mark = timeline.record(getQueue(handle));
  return std::nullopt;
}

/// Work that nobody has waited for is unfinished at the first query, and done
/// at the second, so that a loop which polls ends.
MaybeFault Device::eventQuery(cu::Event handle) {
  StreamEvent *event = events.find(handle);
  if (event && event->mark && !event->mark->microseconds &&
      !std::exchange(event->wasQueried, true))
    return Fault{cu::Result::NotReady, "the event's work has not finished"};
  return eventSynchronize(handle);
}

MaybeFault Device::eventSynchronize(cu::Event handle) {
  StreamEvent *event = events.find(handle);
  if (!event)
    return invalidHandle("event");
  if (event->isCaptured)
    return refuseCapturedEvent();
  return event->mark ? finish(event->mark) : std::nullopt;
}

MaybeFault Device::eventElapsedTime(float *milliseconds, cu::Event start,
                                    cu::Event end) {
  StreamEvent *first = events.find(start), *second = events.find(end);
  for (const StreamEvent *event : {first, second}) {
    if (event && event->isCaptured)
      return refuseCapturedEvent();
    if (!event || !event->isTimed || !event->mark)
      return Fault{cu::Result::InvalidHandle,
                   "both events must be timed, and have been recorded"};
    if (!event->mark->microseconds)
      return Fault{cu::Result::NotReady, "an event's work has not finished"};
  }
  *milliseconds =
      (*second->mark->microseconds - *first->mark->microseconds) / 1000;
  return std::nullopt;
}
