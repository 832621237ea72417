//===- ChainPasses.cpp - Planning and building a chain's passes -----------===//

#include "Transforms/Shrink/Chain.h"
#include "Transforms/Utils/NestBuilder.h"
#include "Transforms/Utils/ViewBuilder.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::shrink;

void Chain::Rows::cover(Rows other) {
  if (size() == 0)
    *this = other;
  else if (other.size() != 0)
    *this = {std::min(begin, other.begin), std::max(end, other.end)};
}

std::optional<Chain::Pass> Chain::plan(int index, int passes) const {
  auto getShare = [&](int64_t extent) {
    return Rows{extent * index / passes, extent * (index + 1) / passes};
  };
  Pass pass;
  pass.trips.resize(members.size());
  for (const auto &[buffer, band] : bands)
    pass.rows.push_back(band.isLocal ? Rows() : getShare(band.axis.extent));

  // A whole buffer's rows may be made twice, but never left half made.
  SmallVector<std::optional<Rows>> finished(bands.size());
  for (int number = members.size() - 1; number >= 0; --number) {
    const Member &member = members[number];
    int64_t range = (*blockSteps)[member.position].nest->ranges[member.loop];
    Rows &trips = pass.trips[number];
    if (member.accumulates)
      trips = getShare(range);
    for (const Link &link : member.links) {
      if (!link.footprint->isOutput)
        continue;
      Rows rows = pass.rows[link.band];
      if (!finished[link.band])
        finished[link.band] = rows;
      if (rows.size() != 0)
        trips.cover(
            {std::max<int64_t>(rows.begin - link.window.begin, 0) / link.factor,
             std::min(llvm::divideCeilSigned(rows.end - link.window.begin,
                                             link.factor),
                      range)});
    }
    if (trips.size() == 0)
      continue;
    for (const Link &link : member.links)
      pass.rows[link.band].cover(
          {link.window.begin + link.factor * trips.begin,
           link.window.end + link.factor * (trips.end - 1)});
  }
  for (auto [entry, rows, made] : llvm::zip(bands, pass.rows, finished)) {
    const Band &band = entry.second;
    if (!band.isLocal && rows.size() != 0 &&
        rows != (band.isFresh ? made : getShare(band.axis.extent)))
      return std::nullopt;
  }
  return pass;
}

/// The most bytes that the local bands need at once.
int64_t Chain::getPeak(const Pass &pass) const {
  std::vector<int64_t> changes(end - begin + 1), overlaid(end - begin);
  for (size_t index = 0; index < bands.size(); ++index) {
    const auto &[buffer, band] = *(bands.begin() + index);
    if (!band.isLocal)
      continue;
    int64_t bytes = buffer->bytes / band.axis.extent * pass.rows[index].size();
    changes[buffer->getFirst() - begin] += bytes;
    changes[buffer->getLast() + 1 - begin] -= bytes;
    if (std::optional<Overlay> overlay =
            blockSteps->getOverlay(buffer->getFirst())) {
      const auto *input = bands.find(overlay->input);
      if (input != bands.end() && input->second.isLocal &&
          pass.rows[input - bands.begin()] == pass.rows[index])
        overlaid[buffer->getFirst() - begin] = bytes;
    }
  }
  int64_t live = 0, peak = 0;
  for (int step = 0; step < end - begin; ++step) {
    live += changes[step];
    peak = std::max(peak, live - overlaid[step]);
  }
  return peak;
}

std::optional<Chain::Estimate> Chain::estimate(int passes) const {
  Estimate result{.extraSteps = std::ssize(members) * (passes - 1)};
  for (int index = 0; index < passes; ++index) {
    std::optional<Pass> pass = plan(index, passes);
    if (!pass)
      return std::nullopt;
    result.bytes = std::max(result.bytes, getPeak(*pass));
    for (auto [member, trips] : llvm::zip(members, pass->trips))
      result.extraOperations += member.operationsPerTrip * trips.size();
  }
  for (const Member &member : members)
    result.extraOperations -=
        member.operationsPerTrip *
        (*blockSteps)[member.position].nest->ranges[member.loop];
  for (int position = begin; position < end; ++position)
    for (const BufferEffect &effect : (*blockSteps)[position].effects)
      if (effect.buffer->getFirst() == position &&
          !bands.lookup(effect.buffer).isLocal)
        result.bytes += effect.buffer->bytes;
  return result;
}

void Chain::build(OpBuilder &builder, const Pass &pass) const {
  SmallVector<Value> storage(bands.size());
  for (auto [member, trips] : llvm::zip(members, pass.trips)) {
    if (trips.size() == 0)
      continue;
    Nest nest = *(*blockSteps)[member.position].nest;
    for (const Link &link : member.links) {
      const auto &[buffer, band] = *(bands.begin() + link.band);
      if (!band.isLocal)
        continue;
      Rows rows = pass.rows[link.band];
      SmallVector<int64_t> shape = link.footprint->shape;
      shape[link.dim] = rows.size();
      if (!storage[link.band]) {
        IntervalOp whole = buffer->getPlainInterval();
        storage[link.band] = builder.clone(*whole)->getResult(0);
        storage[link.band].setType(whole.getType().clone(shape));
      }
      NestOperand &operand =
          *std::next(nest.getOperands().begin(), link.footprint->operand);
      operand.value = createReshape(builder, storage[link.band], shape);
      operand.subscripts = link.footprint->subscripts;
      operand.subscripts[link.dim].constant -= rows.begin;
    }
    nest.restrictLoop(member.loop, trips.begin, trips.size());
    buildNest(builder, std::move(nest));
  }
}

void Chain::apply(int passes) const {
  OpBuilder builder((*blockSteps)[end - 1].op->getNextNode());
  for (int index = 0; index < passes; ++index)
    build(builder, *plan(index, passes));
  for (const Member &member : members)
    (*blockSteps)[member.position].op->erase();
}
