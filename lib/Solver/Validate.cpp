//===- Validate.cpp - Check problems and their solutions ------------------===//
//
// The validator works on the problem as it was given, by the range rule and one
// sweep over time, so that it shares no mistake with the solver.
//
//===----------------------------------------------------------------------===//

#include "memplan/Range/Range.h"
#include "memplan/Solver/Solver.h"

#include <algorithm>
#include <map>
#include <tuple>

using namespace memplan;
using namespace memplan::solver;

namespace {
/// The moment at which a buffer takes or gives up some bytes.
struct Occupation {
  int64_t time;
  bool takes;
  int64_t begin, end;
  size_t buffer;
};
} // namespace

static std::string nameOf(const Problem &problem, size_t index) {
  const std::string &id = problem.buffers[index].id;
  return id.empty() ? "buffer " + std::to_string(index) : "buffer '" + id + "'";
}

static const char *findFault(const Buffer &buffer) {
  if (buffer.size < 0)
    return "has a negative size";
  if (buffer.alignment < 1)
    return "has an alignment below 1";
  if (buffer.upper < buffer.lower)
    return "ends before it starts";
  if (buffer.offset.value_or(0) < 0)
    return "is fixed at a negative offset";
  int64_t time = buffer.lower;
  for (const Gap &gap : buffer.gaps) {
    if (gap.lower < time || gap.upper < gap.lower || gap.upper > buffer.upper)
      return "has gaps that overlap, are out of order or leave its lifetime";
    if (gap.keptBegin < 0 || gap.keptEnd < gap.keptBegin ||
        gap.keptEnd > buffer.size)
      return "has a gap that keeps bytes outside the buffer";
    time = gap.upper;
  }
  return nullptr;
}

std::optional<std::string> solver::checkProblem(const Problem &problem) {
  if (problem.granule < 1)
    return "the granule is below 1";
  if (problem.base < 0)
    return "the base is negative";
  if (problem.capacity.value_or(0) < 0)
    return "the capacity is negative";
  size_t count = problem.buffers.size();
  size_t stretches = count;
  for (size_t index = 0; index < count; ++index) {
    if (const char *fault = findFault(problem.buffers[index]))
      return nameOf(problem, index) + " " + fault;
    stretches += problem.buffers[index].gaps.size();
  }
  if (stretches > kMaxBuffers)
    return "there are more than " + std::to_string(kMaxBuffers) +
           " buffers and gaps";
  for (auto [first, second] : problem.conflicts)
    if (first >= count || second >= count || first == second)
      return "a conflict does not name two different buffers";
  return std::nullopt;
}

static void addOccupations(const Buffer &buffer, size_t index, Range range,
                           std::vector<Occupation> &events) {
  auto add = [&](int64_t lower, int64_t upper, int64_t begin, int64_t end) {
    if (lower == upper || begin == end)
      return;
    events.push_back({lower, true, begin, end, index});
    events.push_back({upper, false, begin, end, index});
  };
  int64_t time = buffer.lower;
  for (const Gap &gap : buffer.gaps) {
    add(time, gap.lower, range.offset, range.getEnd());
    add(gap.lower, gap.upper, range.offset + gap.keptBegin,
        range.offset + gap.keptEnd);
    time = gap.upper;
  }
  add(time, buffer.upper, range.offset, range.getEnd());
}

static std::optional<std::string> findOverlap(const Problem &problem,
                                              std::vector<Occupation> events) {
  std::ranges::sort(events, {}, [](const Occupation &event) {
    return std::tuple(event.time, event.takes, event.buffer);
  });
  std::map<int64_t, const Occupation *> liveByEnd;
  for (const Occupation &event : events) {
    if (!event.takes) {
      liveByEnd.erase(event.end);
      continue;
    }
    auto above = liveByEnd.upper_bound(event.begin);
    if (above != liveByEnd.end() && above->second->begin < event.end)
      return nameOf(problem, event.buffer) + " overlaps " +
             nameOf(problem, above->second->buffer) + " at time " +
             std::to_string(event.time);
    liveByEnd.emplace_hint(above, event.end, &event);
  }
  return std::nullopt;
}

std::optional<std::string> solver::validate(const Problem &problem,
                                            std::span<const int64_t> offsets) {
  if (std::optional<std::string> fault = checkProblem(problem))
    return fault;
  if (offsets.size() != problem.buffers.size())
    return "the number of offsets is not the number of buffers";

  PoolRules rules{.granule = problem.granule,
                  .base = problem.base,
                  .capacity = problem.capacity};
  std::vector<Range> ranges;
  std::vector<Occupation> events;
  for (size_t index = 0; index < offsets.size(); ++index) {
    const Buffer &buffer = problem.buffers[index];
    RangeResult range =
        checkRange(rules, offsets[index], {buffer.size, buffer.alignment});
    if (!range)
      return nameOf(problem, index) + " " + range.getViolation().detail;
    if (buffer.offset && *buffer.offset != range->offset)
      return nameOf(problem, index) + " left its fixed offset";
    if (buffer.endLimit && range->getEnd() > *buffer.endLimit)
      return nameOf(problem, index) + " ends above its limit";
    ranges.push_back(*range);
    addOccupations(buffer, index, *range, events);
  }
  for (auto [first, second] : problem.conflicts)
    if (std::max(ranges[first].offset, ranges[second].offset) <
        std::min(ranges[first].getEnd(), ranges[second].getEnd()))
      return nameOf(problem, first) + " overlaps " + nameOf(problem, second) +
             ", with which it conflicts";
  return findOverlap(problem, std::move(events));
}
