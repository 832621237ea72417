//===- SolveResult.cpp - What to say about a solved problem ---------------===//

#include "Compiler/SolveResult.h"

#include "llvm/Support/FormatVariadic.h"

using namespace memplan;
using llvm::formatv;

static constexpr size_t kMaxListedBuffers = 12;

namespace {
struct BufferFault {
  const solver::Buffer *buffer;
  Violation violation;
  /// Where the limit that it passes came from, if it passes one.
  std::string origin;
};
} // namespace

static std::optional<BufferFault> checkBuffer(const solver::Buffer &buffer,
                                              int64_t offset, PoolRules rules) {
  std::string origin = rules.format.maxAddress == kMaxBytes
                           ? "the largest that the compiler can hold"
                           : "--address-max";
  CheckedInt ownLimit =
      CheckedInt(rules.base) + buffer.endLimit.value_or(kMaxBytes);
  if (ownLimit.valueOr(kMaxBytes) < rules.format.maxAddress) {
    rules.format.maxAddress = *ownLimit.get();
    origin = "the buffer's end_limit";
  }
  RangeResult range = checkRange(rules, buffer.offset.value_or(offset),
                                 {buffer.size, buffer.alignment});
  if (!range) {
    const Violation &violation = range.getViolation();
    bool isCapacity = violation.kind == rules.capacityKind;
    return BufferFault{&buffer, violation, isCapacity ? "--capacity" : origin};
  }
  if (range->offset == offset)
    return std::nullopt;
  return BufferFault{
      &buffer,
      {Kind::LiveOverlap,
       formatv("is fixed at offset {0}, where it overlaps another buffer",
               range->offset)}};
}

/// Of the faults of the first kind, that of the highest buffer.
static std::optional<BufferFault> findWorstFault(const SolveResult &result) {
  std::optional<BufferFault> worst;
  int64_t worstOffset = 0;
  for (auto [buffer, offset] :
       llvm::zip(result.problem.buffers, result.solution.offsets)) {
    std::optional<BufferFault> fault =
        checkBuffer(buffer, offset, result.rules);
    if (fault && (!worst || std::pair(fault->violation.kind, worstOffset) <
                                std::pair(worst->violation.kind, offset))) {
      worst = std::move(fault);
      worstOffset = offset;
    }
  }
  return worst;
}

static std::string describeCore(const SolveResult &result) {
  llvm::ArrayRef core = result.solution.core;
  std::string text =
      core.size() == 1
          ? "proven: this buffer cannot be placed"
          : formatv("proven: these {0} buffers cannot fit together",
                    core.size())
                .str();
  for (size_t index : core.take_front(kMaxListedBuffers)) {
    const solver::Buffer &buffer = result.problem.buffers[index];
    text += formatv("\n  '{0}': {1} bytes, live {2} to {3}", buffer.id,
                    buffer.size, buffer.lower, buffer.upper);
    if (buffer.alignment != 1)
      text += formatv(", aligned to {0}", buffer.alignment);
    if (buffer.offset)
      text += formatv(", fixed at {0}", *buffer.offset);
    if (buffer.endLimit)
      text += formatv(", ending by {0}", *buffer.endLimit);
  }
  if (core.size() > kMaxListedBuffers)
    text += formatv("\n  and {0} more", core.size() - kMaxListedBuffers);
  return text;
}

std::optional<SolveFailure> SolveResult::findFailure() const {
  std::optional<BufferFault> fault = findWorstFault(*this);
  if (!fault) {
    if (std::optional<std::string> wrong =
            solver::validate(problem, solution.offsets))
      return SolveFailure{"[live-overlap] " + *wrong,
                          {"this is a fault in MemPlan; please report it"}};
    return std::nullopt;
  }
  const Violation &violation = fault->violation;
  SolveFailure failure{formatv("[{0}] buffer '{1}' {2}",
                               getName(violation.kind), fault->buffer->id,
                               violation.detail)};
  std::vector<std::string> &notes = failure.notes;
  if (violation.limit) {
    notes.push_back(
        formatv("the limit of {0} is {1}", *violation.limit, fault->origin));
    notes.push_back(formatv("the best placement found needs {0} bytes, and {1} "
                            "are live at once",
                            solution.peak, solution.liveBound));
  }
  if (solution.status != solver::Status::Infeasible) {
    notes.emplace_back(wasStopped ? "not proven: the search was stopped"
                                  : "not proven: the effort ran out, and a "
                                    "higher --effort may find a placement");
    return failure;
  }
  notes.push_back(describeCore(*this));
  notes.emplace_back(violation.kind == rules.capacityKind
                         ? "raise the capacity, or shrink or shorten a buffer"
                         : getRemedy(violation.kind));
  return failure;
}

static PlannedBuffer toPlannedBuffer(const solver::Buffer &buffer,
                                     int64_t offset, int64_t granule) {
  PlannedBuffer planned{
      .name = buffer.id,
      .offset = offset,
      .size = buffer.size,
      .reserved =
          CheckedInt(buffer.size).roundedUpTo(granule).valueOr(kMaxBytes),
      .alignment = buffer.alignment};
  auto addStretch = [&](int64_t begin, int64_t end) {
    if (begin < end)
      planned.live.push_back({begin, end});
  };
  int64_t time = buffer.lower;
  for (const solver::Gap &gap : buffer.gaps) {
    addStretch(time, gap.lower);
    time = gap.upper;
  }
  addStretch(time, buffer.upper);
  return planned;
}

Plan SolveResult::toPlan() const {
  PlannedPool pool{.name = "workspace",
                   .base = rules.base,
                   .granule = rules.granule,
                   .capacity = rules.capacity,
                   .peak = solution.peak,
                   .liveBound = solution.liveBound,
                   .optimal = solution.optimal};
  if (rules.format.maxAddress != kMaxBytes)
    pool.addressLimit = rules.format.maxAddress - rules.base;
  for (auto [buffer, offset] : llvm::zip(problem.buffers, solution.offsets))
    pool.buffers.push_back(toPlannedBuffer(buffer, offset, rules.granule));
  Plan plan{.workspaceBytes = solution.peak,
            .liveBoundBytes = solution.liveBound,
            .optimal = solution.optimal};
  plan.pools.push_back(std::move(pool));
  return plan;
}

PoolRules memplan::getRules(const PlanOptions &options) {
  return {.format = {options.addressMax.value_or(kMaxBytes)},
          .granule = options.granule.value_or(1),
          .base = options.base.value_or(0),
          .capacity = options.capacity,
          .capacityKind = Kind::DeploymentCapacityExceeded};
}

SolveResult SolveResult::of(solver::Problem problem, const PlanOptions &options,
                            solver::Options how) {
  PoolRules rules = getRules(options);
  problem.granule = rules.granule;
  problem.base = rules.base;
  problem.capacity = std::clamp<int64_t>(rules.format.maxAddress - rules.base,
                                         0, rules.capacity.value_or(kMaxBytes));
  how.effort = options.effort == Effort::Default ? solver::Effort::Default
               : options.effort == Effort::Max   ? solver::Effort::Max
                                                 : solver::Effort::Fast;
  SolveResult result{std::move(problem), rules};
  how.onProgress = [&, goesOn = how.onProgress](const solver::Progress &now) {
    result.wasStopped = goesOn && !goesOn(now);
    return !result.wasStopped;
  };
  result.solution = solver::solve(result.problem, how);
  return result;
}
