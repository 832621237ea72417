//===- RaceDetector.cpp - Finds races in shared memory --------------------===//

#include "Simulator/Engine/RaceDetector.h"

#include <algorithm>

using namespace memplan::sim;

RaceDetector::RaceDetector(unsigned threads, uint64_t sharedBytes,
                           unsigned cellBytes)
    : cellBytes(cellBytes), cells(sharedBytes / cellBytes + 1),
      threadClocks(threads + 1) {}

void RaceDetector::beginEpoch() {
  ++epoch;
  for (Clock &clock : threadClocks)
    clock.clear();
  objectClocks.clear();
}

std::span<RaceDetector::Cell> RaceDetector::getCells(Span range) {
  std::span<Cell> found(&cells[range.begin / cellBytes],
                        range.bytes / cellBytes);
  for (Cell &cell : found)
    if (cell.epoch != epoch)
      cell = {.epoch = epoch};
  return found;
}

RaceDetector::Clock &RaceDetector::getClock(unsigned thread) {
  Clock &clock = threadClocks[thread];
  if (clock.empty()) {
    clock.resize(threadClocks.size());
    clock[thread] = 1;
  }
  return clock;
}

RaceDetector::Touch RaceDetector::makeTouch(unsigned thread,
                                            AccessKind kind) const {
  const Clock &clock = threadClocks[thread];
  return {clock.empty() ? 1 : clock[thread], static_cast<uint16_t>(thread),
          kind};
}

bool RaceDetector::precedes(const Touch &earlier, unsigned thread) const {
  const Clock &clock = threadClocks[thread];
  return !earlier.time || earlier.thread == thread ||
         (!clock.empty() && clock[earlier.thread] >= earlier.time);
}

const RaceDetector::Touch *RaceDetector::findRival(const Cell &cell,
                                                   const Touch &touch) const {
  bool bothAtomic = touch.kind == AccessKind::Atomic &&
                    cell.writer.kind == AccessKind::Atomic;
  bool agree =
      touch.uniformValue && touch.uniformValue == cell.writer.uniformValue;
  if (!bothAtomic && !agree && !precedes(cell.writer, touch.thread))
    return &cell.writer;
  if (touch.kind != AccessKind::Read)
    for (const Touch &reader : cell.readers)
      if (!precedes(reader, touch.thread))
        return &reader;
  return nullptr;
}

std::optional<Race> RaceDetector::access(unsigned thread, Span range,
                                         AccessKind kind,
                                         uint8_t uniformValue) {
  Touch touch = makeTouch(thread, kind);
  touch.uniformValue = uniformValue;
  for (Cell &cell : getCells(range)) {
    Address address = (&cell - cells.data()) * cellBytes;
    if (cell.isInFlight)
      return Race{address, kind, thread, std::nullopt, AccessKind::Write};
    if (const Touch *rival = findRival(cell, touch))
      return Race{address, kind, thread, rival->thread, rival->kind};
    if (kind != AccessKind::Read)
      cell.writer = touch;
    else
      cell.readers[precedes(cell.readers[0], thread) ? 0 : 1] = touch;
  }
  return std::nullopt;
}

void RaceDetector::beginCopy(Span range) {
  for (Cell &cell : getCells(range))
    cell.isInFlight = true;
}

void RaceDetector::endCopy(unsigned thread, Span range) {
  for (Cell &cell : getCells(range)) {
    cell.isInFlight = false;
    cell.writer = makeTouch(thread, AccessKind::Write);
  }
}

static void mergeTimes(std::vector<uint32_t> &into,
                       const std::vector<uint32_t> &from) {
  into.resize(std::max(into.size(), from.size()));
  for (size_t index = 0; index < from.size(); ++index)
    into[index] = std::max(into[index], from[index]);
}

void RaceDetector::release(unsigned thread, uint64_t object) {
  Clock &clock = getClock(thread);
  mergeTimes(objectClocks[object], clock);
  ++clock[thread];
}

void RaceDetector::acquire(unsigned thread, uint64_t object) {
  mergeTimes(getClock(thread), objectClocks[object]);
}
