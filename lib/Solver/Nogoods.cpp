//===- Nogoods.cpp - What the search learns from dead ends ----------------===//

#include "Solver/Nogoods.h"

using namespace memplan;
using namespace memplan::solver;

static constexpr size_t kMaxNogoods = 4'000;
static constexpr size_t kMaxLiterals = 3'000'000;

Nogood Conflict::toNogood() const {
  Nogood nogood;
  nogood.reserve(items.size());
  for (Index item : items)
    nogood.push_back({item, floors[item]});
  // The highest floors hold least often, so a watch finds one of them first.
  std::ranges::sort(nogood, {}, [](const Literal &literal) {
    return std::pair(-literal.floor, literal.item);
  });
  return nogood;
}

void Conflict::clear() {
  for (Index item : items)
    floors[item] = kAbsent;
  items.clear();
}

bool NogoodStore::watch(Index number, std::span<const int64_t> floors) {
  steps += 10;
  for (auto [item, floor] : *nogoods[number]) {
    ++steps;
    if (floors[item] < floor) {
      watches[item].push_back({number, floor});
      return true;
    }
  }
  return false;
}

void NogoodStore::insert(SharedNogood nogood, std::span<const int64_t> floors) {
  literalCount += nogood->size();
  nogoods.push_back(std::move(nogood));
  watch(nogoods.size() - 1, floors);
}

SharedNogood NogoodStore::add(Nogood nogood, std::span<const int64_t> floors) {
  if (nogoods.size() >= kMaxNogoods || literalCount >= kMaxLiterals) {
    std::vector<SharedNogood> old = std::exchange(nogoods, {});
    literalCount = 0;
    for (std::vector<Watch> &list : watches)
      list.clear();
    for (SharedNogood &recent : std::span(old).last(old.size() / 2))
      insert(std::move(recent), floors);
  }
  insert(std::make_shared<const Nogood>(std::move(nogood)), floors);
  return nogoods.back();
}

SharedNogood NogoodStore::findViolated(Index item,
                                       std::span<const int64_t> floors,
                                       Budget &budget) {
  std::vector<Watch> &list = watches[item];
  if (list.empty())
    return nullptr;
  steps = list.size();
  SharedNogood violated;
  for (size_t at = 0; at < list.size() && !violated;) {
    if (floors[item] < list[at].floor) {
      ++at;
    } else if (watch(list[at].nogood, floors)) {
      list[at] = list.back();
      list.pop_back();
    } else {
      violated = nogoods[list[at].nogood];
    }
  }
  budget.charge(steps);
  return violated;
}
