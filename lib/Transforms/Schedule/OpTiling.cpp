//===- OpTiling.cpp - One op in tiles that fit a scratchpad ---------------===//

#include "Transforms/Schedule/OpTiling.h"

#include "Analysis/Memory/Alignment.h"
#include "Analysis/Memory/Views.h"
#include "Transforms/Schedule/Costs.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::schedule;

/// Overlapping transfers with work is worth this much more traffic.
static constexpr double kPriceOfOverlap = 1.05;

OpTiling::OpTiling(
    const Nest &nest,
    function_ref<std::optional<unsigned>(unsigned, Value)> findBank)
    : nest(nest) {
  for (unsigned loop : llvm::seq<unsigned>(nest.ranges.size())) {
    ranges.push_back(nest.countTrips(loop));
    isParallel.push_back(
        !nest.isReduction[loop] &&
        llvm::all_of(nest.outputs, [&](const NestOperand &output) {
          return llvm::any_of(output.subscripts, [&](const Subscript &it) {
            return it.getPlainLoop() == loop;
          });
        }));
  }
  sizes = ranges;
  for (auto [number, operand] : llvm::enumerate(nest.getOperands())) {
    std::optional<unsigned> bank =
        operand.getType() ? findBank(number, operand.value) : std::nullopt;
    if (!bank)
      continue;
    auto *staged = llvm::find_if(operands, [&](const StagedOperand &it) {
      return it.bank == bank && it.operand->value == operand.value &&
             it.operand->subscripts == operand.subscripts;
    });
    if (staged == operands.end())
      staged = &operands.emplace_back(&operand);
    staged->numbers.push_back(number);
    staged->bank = *bank;
    staged->loads |= operand.isRead;
    if (number < nest.inputs.size())
      continue;
    // What a tile does not write must go back as it came.
    llvm::SmallDenseSet<unsigned> seen;
    staged->stores = true;
    staged->loads |= llvm::any_of(operand.subscripts, [&](const Subscript &it) {
      std::optional<unsigned> loop = it.getPlainLoop();
      return !it.isZero() &&
             (!loop || !isParallel[*loop] || !seen.insert(*loop).second);
    });
  }
}

unsigned OpTiling::getDepth(const StagedOperand &staged) const {
  unsigned depth = order.size();
  while (depth > 0 && !staged.operand->variesWith(order[depth - 1]))
    --depth;
  return depth;
}

SmallVector<int64_t> OpTiling::getShape(const NestOperand &operand) const {
  return llvm::map_to_vector(operand.subscripts, [&](const Subscript &it) {
    return it.getMax(sizes) + 1;
  });
}

bool OpTiling::isDoubled(const StagedOperand &staged) const {
  return isPipelined && !order.empty() && staged.loads != staged.stores &&
         getDepth(staged) == order.size();
}

int64_t OpTiling::getBytesIn(unsigned bank, int64_t granule) const {
  int64_t bytes = 0;
  for (const StagedOperand &staged : operands)
    if (staged.bank == bank)
      bytes +=
          (1 + isDoubled(staged)) *
          llvm::alignTo(ShapedType::getNumElements(getShape(*staged.operand)) *
                            getElementSize(staged.operand->getType()),
                        std::max<int64_t>(granule, 8));
  return bytes;
}

int64_t OpTiling::getBytes(const Scratchpad &room) const {
  int64_t bytes = getBytesIn(0, room.granule), excess = 0;
  for (auto [index, other] : llvm::enumerate(otherRooms))
    excess += std::max<int64_t>(
        getBytesIn(index + 1, other.granule) - other.bytes, 0);
  return excess > 0 ? std::max(bytes, room.bytes) + excess : bytes;
}

std::pair<double, double>
OpTiling::getMoves(const StagedOperand &staged) const {
  double count = 1, bytes = getElementSize(staged.operand->getType());
  SmallVector<double, 8> means(sizes.begin(), sizes.end());
  for (unsigned loop : ArrayRef(order).take_front(getDepth(staged))) {
    double trips = llvm::divideCeilSigned(ranges[loop], sizes[loop]);
    count *= trips;
    means[loop] = ranges[loop] / trips;
  }
  for (const Subscript &subscript : staged.operand->subscripts) {
    double extent = subscript.constant + 1;
    for (auto [factor, mean] : llvm::zip(subscript.factors, means))
      extent += factor * (mean - 1);
    bytes *= extent;
  }
  return {count, count * bytes};
}

double OpTiling::getCost(const Scratchpad &room) const {
  double cost = 0;
  for (const StagedOperand &staged : operands) {
    auto [count, bytes] = getMoves(staged);
    cost += (staged.loads + staged.stores) *
            (bytes + count * (room.startBytes + 1));
  }
  return cost;
}

/// Tries each parallel loop as the innermost of those, and gives the least
/// cost.
double OpTiling::chooseOrder(const Scratchpad &room) {
  order.clear();
  for (unsigned loop : llvm::seq<unsigned>(sizes.size()))
    if (sizes[loop] < ranges[loop] || nest.ranges[loop] < 0)
      order.push_back(loop);
  size_t parallel =
      std::stable_partition(order.begin(), order.end(),
                            [&](unsigned loop) { return isParallel[loop]; }) -
      order.begin();
  SmallVector<unsigned> best = order;
  double least = getCost(room);
  for (size_t turn = 1; turn < parallel; ++turn) {
    std::rotate(order.begin(), order.begin() + 1, order.begin() + parallel);
    if (double cost = getCost(room); cost < least)
      std::tie(least, best) = std::pair(cost, order);
  }
  order = best;
  return least;
}

/// Takes a loop to its next size, with tiles as even as their multiple allows.
bool OpTiling::resize(unsigned loop, bool grows, int64_t multiple) {
  int64_t range = ranges[loop], old = sizes[loop];
  // Only a sum of products may take its terms in another order.
  if (!isParallel[loop] && nest.getWork().multiplyAdds == 0)
    for (unsigned other : llvm::seq<unsigned>(sizes.size()))
      if (!isParallel[other] &&
          (grows ? other > loop && sizes[other] < ranges[other]
                 : other < loop && sizes[other] > 1))
        return false;
  if (!isParallel[loop] && nest.getWork().multiplyAdds == 0)
    multiple = 1;
  for (int64_t trips = llvm::divideCeilSigned(range, old);
       sizes[loop] == old;) {
    trips += (grows ? -1 : 1) * (1 + trips / 8);
    if (trips < 1 || (!grows && old <= multiple))
      return false;
    sizes[loop] = std::min<int64_t>(
        llvm::alignTo(llvm::divideCeilSigned(range, trips), multiple), range);
  }
  return true;
}

/// Cuts the loop whose cut frees bytes most cheaply, again and again.
bool OpTiling::shrinkToFit(const Scratchpad &room,
                           std::optional<unsigned> kept) {
  for (double cost = chooseOrder(room); getBytes(room) > room.bytes;
       cost = chooseOrder(room)) {
    SmallVector<int64_t> from = sizes, best;
    double bytes = getBytes(room), cheapest = INFINITY;
    for (unsigned loop : llvm::seq<unsigned>(sizes.size())) {
      if (loop != kept && resize(loop, /*grows=*/false, room.tileMultiple)) {
        double added = std::max(chooseOrder(room) - cost, 1.0);
        double price = added / std::max(bytes - getBytes(room), 1e-3);
        if (price < cheapest)
          std::tie(cheapest, best) = std::pair(price, sizes);
      }
      sizes = from;
    }
    if (best.empty()) {
      chooseOrder(room);
      return false;
    }
    sizes = best;
  }
  return true;
}

/// Cuts the longest tile that can be cut, again and again.
void OpTiling::shrinkEvenly(const Scratchpad &room) {
  auto loops = llvm::to_vector(llvm::seq<unsigned>(sizes.size()));
  do {
    chooseOrder(room);
    llvm::stable_sort(loops, [&](unsigned lhs, unsigned rhs) {
      return sizes[lhs] > sizes[rhs];
    });
  } while (getBytes(room) > room.bytes &&
           llvm::any_of(loops, [&](unsigned loop) {
             return resize(loop, /*grows=*/false, room.tileMultiple);
           }));
}

/// Gives the cost, which is infinite if nothing fits.
double OpTiling::search(const Scratchpad &room) {
  sizes = ranges;
  double greedy = improve(room);
  if (order.empty() || greedy == INFINITY)
    return greedy;
  // No single cut shows that tiles near a cube are best for a large product.
  SmallVector<int64_t> first = std::exchange(sizes, ranges);
  shrinkEvenly(room);
  if (improve(room) >= greedy)
    sizes = first;
  return chooseOrder(room);
}

double OpTiling::improve(const Scratchpad &room) {
  constexpr int kMostRounds = 24;
  if (!shrinkToFit(room))
    return INFINITY;
  double least = getCost(room);
  // One loop grows, by a step or to its whole range, and the others give way.
  bool improved = !order.empty();
  for (int round = 0; round < kMostRounds && std::exchange(improved, false);
       ++round)
    for (unsigned loop : llvm::seq<unsigned>(sizes.size()))
      for (bool isWhole : {false, true}) {
        SmallVector<int64_t> from = sizes;
        bool grew = resize(loop, /*grows=*/true, room.tileMultiple);
        if (grew && isWhole)
          sizes[loop] = ranges[loop];
        if (grew && (!isWhole || round == 0) && shrinkToFit(room, loop) &&
            getCost(room) < least) {
          least = getCost(room);
          improved = true;
        } else {
          sizes = from;
        }
      }
  return chooseOrder(room);
}

void OpTiling::choose(const Scratchpad &room) {
  isPipelined = false;
  double plain = search(room);
  // A tile that is being stored must be none that is being loaded.
  for (const StagedOperand &written : operands)
    for (const StagedOperand &other : operands)
      if (written.stores && (&written != &other) &&
          getRoot(written.operand->value) == getRoot(other.operand->value))
        return;
  if (order.empty() || plain == INFINITY)
    return;
  auto kept = std::pair(sizes, order);
  isPipelined = true;
  double cost = search(room);
  if (cost <= plain * kPriceOfOverlap &&
      llvm::any_of(operands,
                   [&](const StagedOperand &it) { return isDoubled(it); }))
    return;
  isPipelined = false;
  std::tie(sizes, order) = kept;
}

void TilingCache::choose(OpTiling &tiling, const Scratchpad &room) {
  const Nest &nest = tiling.nest;
  std::vector<int64_t> key = {room.bytes, room.granule,
                              nest.getWork().multiplyAdds > 0,
                              std::ssize(nest.ranges)};
  for (Room other : tiling.otherRooms)
    key.insert(key.end(), {other.bytes, other.granule});
  llvm::append_range(key, nest.ranges);
  llvm::append_range(key, tiling.ranges);
  llvm::append_range(key, nest.isReduction);
  auto addSubscripts = [&](const NestOperand &operand) {
    key.push_back(std::ssize(operand.subscripts));
    for (const Subscript &subscript : operand.subscripts) {
      key.push_back(subscript.constant);
      llvm::append_range(key, subscript.factors);
    }
  };
  llvm::for_each(nest.outputs, addSubscripts);
  for (const StagedOperand &staged : tiling.operands) {
    addSubscripts(*staged.operand);
    key.insert(key.end(),
               {staged.bank, staged.loads, staged.stores,
                getElementSize(staged.operand->getType()),
                llvm::count_if(tiling.operands, [&](const StagedOperand &it) {
                  return getRoot(it.operand->value) ==
                         getRoot(staged.operand->value);
                })});
  }
  auto chosen = std::tie(tiling.sizes, tiling.order, tiling.isPipelined);
  auto [entry, isNew] = known.try_emplace(std::move(key));
  if (!isNew) {
    chosen = entry->second;
    return;
  }
  tiling.choose(room);
  entry->second = chosen;
}
