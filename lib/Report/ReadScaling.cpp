//===- ReadScaling.cpp - The workspace as a function of the shapes --------===//

#include "Dialect/ScaledArena.h"
#include "Report/Readers.h"

#include "llvm/Support/FormatVariadic.h"

#include <map>

using namespace mlir;
using namespace memplan;

/// A coefficient for each product of symbols.
using Polynomial = std::map<SmallVector<int64_t>, double>;

/// Takes the side of each minimum and maximum that counts at `values`.
static Polynomial approximate(const ScaledArena &arena,
                              ArrayRef<int64_t> values) {
  using Term = ScaledArena::Term;
  std::vector<Polynomial> all;
  for (const Term &term : arena.getTerms()) {
    Polynomial sum;
    if (term.kind == Term::Constant) {
      sum[{}] = term.lhs;
    } else if (term.kind == Term::Symbol) {
      sum[{term.lhs}] = 1;
    } else if (term.kind == Term::Min || term.kind == Term::Max) {
      sum = all[values[term.lhs] == values[all.size()] ? term.lhs : term.rhs];
    } else if (term.kind == Term::Multiply) {
      for (const auto &[left, scale] : all[term.lhs])
        for (const auto &[right, factor] : all[term.rhs]) {
          SmallVector<int64_t> symbols;
          std::ranges::merge(left, right, std::back_inserter(symbols));
          sum[symbols] += scale * factor;
        }
    } else {
      sum = all[term.lhs];
      if (term.kind == Term::Divide)
        for (double &factor : llvm::make_second_range(sum))
          factor /= values[term.rhs];
      else if (term.kind != Term::RoundUp)
        for (const auto &[symbols, factor] : all[term.rhs])
          sum[symbols] += term.kind == Term::Add ? factor : -factor;
    }
    all.push_back(std::move(sum));
  }
  return all[arena.getBytes()];
}

static std::string print(const Polynomial &sum, size_t symbols) {
  std::string text;
  for (const auto &[factors, coefficient] : llvm::reverse(sum)) {
    if (coefficient == 0)
      continue;
    if (!text.empty() || coefficient < 0)
      text += coefficient < 0 ? " - " : " + ";
    text += llvm::formatv("{0:f0}", std::ceil(std::abs(coefficient)));
    for (int64_t symbol : factors)
      text += symbols == 1 ? " * n" : " * n" + std::to_string(symbol);
  }
  return text.empty() ? "0" : text;
}

void memplan::readScaling(func::FuncOp entry, const PlanOptions &options,
                          Plan &plan) {
  std::optional<ScaledArena> arena = ScaledArena::of(entry);
  if (!arena) {
    if (options.dynamicSize)
      plan.workspaceBytesAtSize = plan.workspaceBytes;
    return;
  }
  ScalingAttr record = kScalingAttr.get(entry);
  ArrayRef<int64_t> planned = record.getSizes();
  auto getBytes = [&](int64_t size) {
    return arena->evaluate(
        SmallVector<int64_t>(planned.size(), size))[arena->getBytes()];
  };
  Scaling &scaling = plan.scaling.emplace(
      planned.vec(), !record.getOpen(),
      print(approximate(*arena, arena->evaluate(planned)), planned.size()));
  constexpr int64_t kLongestShown = 1 << 17;
  int64_t most =
      scaling.isBounded ? *llvm::max_element(planned) : kLongestShown;
  for (int64_t size = 1; size < most; size *= 2)
    scaling.curve.emplace_back(size, getBytes(size));
  scaling.curve.emplace_back(most, getBytes(most));
  if (options.dynamicSize)
    plan.workspaceBytesAtSize = getBytes(*options.dynamicSize);

  int64_t limit = std::min(arena->getAddressLimit(), record.getCapacity());
  constexpr int64_t kEndless = int64_t{1} << 40;
  if (scaling.isBounded || limit == kMaxBytes || getBytes(kEndless) <= limit)
    return;
  scaling.longest = *llvm::partition_point(
                        llvm::seq<int64_t>(1, kEndless),
                        [&](int64_t size) { return getBytes(size) <= limit; }) -
                    1;
}
