//===- Graph.cpp - A stream's work, recorded for replay -------------------===//

#include "Runtime/Graph.h"

using namespace memplan::runtime;
using namespace memplan::runtime::core;

Status Graph::beginCapture() {
  copiedBeforeCapture = queue.copiedBytes;
  // The other modes would forbid allocation meanwhile: to host code, or to
  // every thread of the application.
  return queue.getDevice().call(calls::streamBeginCapture, queue.getStream(),
                                cu::CaptureMode::Relaxed);
}

Status Graph::endCapture(const Status &enqueued) {
  copiedByReplay = queue.copiedBytes - copiedBeforeCapture;
  queue.copiedBytes = copiedBeforeCapture;

  // A capture that failed must be ended too, for the stream to work again.
  cu::Graph handle = nullptr;
  Status ended = queue.getDevice().call(calls::streamEndCapture,
                                        queue.getStream(), &handle);
  Owned<cu::Graph, calls::graphDestroy> graph(queue.getDevice(), handle);
  MEMPLAN_TRY(enqueued);
  MEMPLAN_TRY(ended);
  return adopt(graph.get());
}

Status Graph::adopt(cu::Graph graph) {
  Device &device = queue.getDevice();
  if (executable.get()) {
    // New addresses only need an update. Another sequence of work does not
    // allow one.
    cu::GraphUpdateInfo info{};
    Status updated =
        device.call(calls::graphExecUpdate, executable.get(), graph, &info);
    if (updated.getDriverResult() !=
        static_cast<int>(cu::Result::GraphExecUpdateFailure))
      return updated;
  }
  return executable.create(device, calls::graphInstantiate, graph, 0ULL);
}

Status Graph::replay() {
  MEMPLAN_TRY(queue.getDevice().call(calls::graphLaunch, executable.get(),
                                     queue.getStream()));
  queue.copiedBytes += copiedByReplay;
  return {};
}
