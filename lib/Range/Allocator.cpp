//===- Allocator.cpp - A transactional pool allocator ---------------------===//

#include "memplan/Range/Allocator.h"

#include <algorithm>

using namespace memplan;

RangeResult Allocator::allocate(Request request) {
  for (auto [offset, end] : holes) {
    RangeResult result = checkFirstRange(rules, offset, request);
    if (result && result->getEnd() <= end) {
      take(*result);
      return result;
    }
  }
  RangeResult result = checkFirstRange(rules, top, request);
  if (result)
    take(*result);
  return result;
}

void Allocator::take(const Range &range) {
  if (range.reserved == 0)
    return;
  allocated[range.offset] = range.getEnd();
  if (range.offset >= top) {
    if (range.offset > top)
      holes[top] = range.offset;
    top = range.getEnd();
    peak = std::max(peak, top);
    return;
  }
  auto hole = std::prev(holes.upper_bound(range.offset));
  auto [offset, end] = *hole;
  holes.erase(hole);
  if (offset < range.offset)
    holes[offset] = range.offset;
  if (range.getEnd() < end)
    holes[range.getEnd()] = end;
}

bool Allocator::release(const Range &range) {
  if (range.reserved == 0)
    return true;
  auto entry = allocated.find(range.offset);
  if (entry == allocated.end() || entry->second != range.getEnd())
    return false;
  auto [offset, end] = std::pair<int64_t, int64_t>(*entry);
  allocated.erase(entry);

  if (auto above = holes.find(end); above != holes.end()) {
    end = above->second;
    holes.erase(above);
  }
  if (auto next = holes.lower_bound(offset);
      next != holes.begin() && std::prev(next)->second == offset) {
    auto below = std::prev(next);
    offset = below->first;
    holes.erase(below);
  }
  if (end == top)
    top = offset;
  else
    holes[offset] = end;
  return true;
}
