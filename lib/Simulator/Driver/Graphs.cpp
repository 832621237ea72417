//===- Graphs.cpp - Stream capture and graphs -----------------------------===//
//
// A captured graph is a chain, as a capture that forks is not simulated.
//
//===----------------------------------------------------------------------===//

#include "Simulator/Driver/Device.h"

#include <algorithm>

using namespace memplan::sim;

MaybeFault Device::streamBeginCapture(cu::Stream handle, cu::CaptureMode mode) {
  Stream *stream = findStream(handle);
  if (!stream)
    return invalidHandle("stream");
  if (!handle)
    return Fault{cu::Result::StreamCaptureUnsupported,
                 "the default stream cannot be captured"};
  if (stream->capture)
    return Fault{cu::Result::IllegalState, "the stream is already capturing"};
  stream->capture = {mode, std::this_thread::get_id()};
  return std::nullopt;
}

MaybeFault Device::streamEndCapture(cu::Stream handle, cu::Graph *graph) {
  *graph = nullptr;
  Stream *stream = findStream(handle);
  if (!stream)
    return invalidHandle("stream");
  if (!stream->capture)
    return Fault{cu::Result::IllegalState, "the stream is not capturing"};
  if (stream->capture->mode != cu::CaptureMode::Relaxed &&
      stream->capture->thread != std::this_thread::get_id())
    return Fault{cu::Result::StreamCaptureWrongThread,
                 "another thread began the capture"};
  Capture capture = *std::exchange(stream->capture, std::nullopt);
  if (capture.isInvalidated)
    return Fault{cu::Result::StreamCaptureInvalidated,
                 "an earlier error spoiled the capture"};
  *graph = graphs.add(std::move(capture.graph));
  ++statistics.objectsCreated;
  return std::nullopt;
}

/// Joins overlapping buffers that are used alike. A planned model touches the
/// same few ranges in many kernels, and launches are compared buffer by buffer.
static std::vector<Buffer> coalesce(std::vector<Buffer> buffers) {
  auto getUse = [](const Buffer &buffer) {
    return std::pair(buffer.writable, buffer.isWholeAllocation);
  };
  std::ranges::sort(buffers, {}, [&](const Buffer &buffer) {
    return std::pair(getUse(buffer), buffer.span.begin);
  });
  std::vector<Buffer> joined;
  for (Buffer &buffer : buffers) {
    if (joined.empty() || getUse(joined.back()) != getUse(buffer) ||
        !joined.back().span.overlaps(buffer.span)) {
      joined.push_back(std::move(buffer));
      continue;
    }
    Span &span = joined.back().span;
    span.bytes = std::max(span.end(), buffer.span.end()) - span.begin;
  }
  return joined;
}

WorkRef Device::fuse(const Graph &graph) {
  auto fused = std::make_shared<Work>(Work{Work::Other, "a graph"});
  for (const WorkRef &node : graph) {
    std::ranges::copy(node->buffers, std::back_inserter(fused->buffers));
    for (const Program *program : node->programs)
      if (!std::ranges::count(fused->programs, program))
        fused->programs.push_back(program);
  }
  fused->buffers = coalesce(std::move(fused->buffers));
  fused->run = [this, graph](double &microseconds) -> MaybeFault {
    ++statistics.graphLaunches;
    for (const WorkRef &node : graph) {
      // A graph holds addresses, and does not keep their memory alive.
      for (const Buffer &buffer : node->buffers)
        if (checkReachable(buffer.span, ""))
          return Fault{cu::Result::IllegalAddress,
                       concat("[out-of-bounds] in a graph, ", node->name,
                              " uses ", buffer.name, ", which was freed")};
      if (MaybeFault fault = node->run(microseconds))
        return fault;
    }
    return std::nullopt;
  };
  return fused;
}

MaybeFault Device::graphInstantiate(cu::GraphExec *exec, cu::Graph handle,
                                    unsigned long long flags) {
  const Graph *graph = graphs.find(handle);
  if (!graph || flags)
    return invalidValue("the graph does not exist, or the flags are not 0");
  *exec = graphExecs.add({*graph, fuse(*graph)});
  ++statistics.objectsCreated;
  return std::nullopt;
}

MaybeFault Device::graphExecUpdate(cu::GraphExec execHandle, cu::Graph handle,
                                   cu::GraphUpdateInfo *info) {
  constexpr unsigned kTopologyChanged = 2, kNodeTypeChanged = 3;
  GraphExec *exec = graphExecs.find(execHandle);
  const Graph *graph = graphs.find(handle);
  if (!exec || !graph || !info)
    return invalidValue("a graph does not exist, or the result has no room");
  *info = {};
  if (!std::ranges::equal(exec->nodes, *graph, {}, &Work::kind, &Work::kind)) {
    info->result = exec->nodes.size() == graph->size() ? kNodeTypeChanged
                                                       : kTopologyChanged;
    return Fault{cu::Result::GraphExecUpdateFailure,
                 "the graphs have different nodes"};
  }
  exec->nodes = *graph;
  exec->work = fuse(*graph);
  return std::nullopt;
}

MaybeFault Device::graphLaunch(cu::GraphExec execHandle, cu::Stream handle) {
  GraphExec *exec = graphExecs.find(execHandle);
  Stream *stream = findStream(handle);
  if (!exec || !stream)
    return invalidHandle(exec ? "stream" : "graph");
  if (stream->capture)
    return spoilCapture(*stream, cu::Result::StreamCaptureUnsupported,
                        "a graph is launched");
  if (exec->lastLaunch)
    timeline.wait(getQueue(handle), exec->lastLaunch);
  if (MaybeFault fault = enqueue(handle, exec->work))
    return fault;
  exec->lastLaunch = timeline.record(getQueue(handle));
  return std::nullopt;
}

MaybeFault Device::graphDestroy(cu::Graph graph) {
  return graphs.erase(graph) ? MaybeFault() : invalidHandle("graph");
}

MaybeFault Device::graphExecDestroy(cu::GraphExec exec) {
  return graphExecs.erase(exec) ? MaybeFault() : invalidHandle("graph");
}
