//===- Attention.cpp - Recognises attention by its structure --------------===//

#include "Analysis/Linalg/Attention.h"

#include "Analysis/Linalg/Contraction.h"
#include "Analysis/Linalg/Nest.h"
#include "Analysis/Memory/Aliases.h"
#include "memplan/Dialect/MemPlan.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace memplan;
using Role = Attention::Role;

/// A head's queries and its sums must fit shared memory and registers.
static constexpr int64_t kLargestHead = 256;
static constexpr int kMostSteps = 64;

namespace memplan {
/// Follows the scores forward, and translates each op that they reach.
class AttentionReader {
public:
  explicit AttentionReader(Attention &found) : found(found) {}
  bool read(linalg::LinalgOp first);

private:
  /// What an internal buffer holds.
  struct Contents {
    Value value;
    bool hasKeys;
  };

  bool isInternal(Value buffer) const {
    return contents.contains(getRoot(buffer));
  }
  Value addArgument(Type type, Role role);
  Value addLeaf(Value value, Role role);
  Value add(Operation *op);
  std::optional<Role> classify(Operation *op);
  Value translate(Value value);
  Value readInitial(const Access &output);
  bool setAxes(Stage &stage, const Nest &nest, const NestOperand &operand,
               bool hasKeys) const;
  bool addMember(const Nest &nest);
  bool addFirst(linalg::LinalgOp op);
  bool addMiddle(const Nest &nest);
  bool addLast(const Combiner &combiner);
  void shareKeys();

  Attention &found;
  int64_t keys = 0;
  DenseMap<Value, Contents> contents;
  /// From the body of the newest member.
  IRMapping mapping;
};
} // namespace memplan

Value AttentionReader::addArgument(Type type, Role role) {
  Value argument = found.body->addArgument(type, found.members[0].op.getLoc());
  found.roles[argument] = role;
  return argument;
}

Value AttentionReader::addLeaf(Value value, Role role) {
  const Stage &stage = found.members.back();
  // Fusion may have given several members their own copies of the logit.
  const Access *own = stage.findAccess(value);
  for (auto [argument, leaf] : found.leaves) {
    const Stage &other = found.members[leaf.member];
    const Access *known = other.findAccess(leaf.value);
    if (leaf.value == value ||
        (own && known && known->buffer == own->buffer &&
         known->map == own->map && other.axes == stage.axes))
      return argument;
  }
  Value argument = addArgument(value.getType(), role);
  found.leaves[argument] = {found.members.size() - 1, value};
  return argument;
}

std::optional<Role> AttentionReader::classify(Operation *op) {
  auto count = [&](Role role) {
    return llvm::count_if(op->getOperands(),
                          [&](Value it) { return found.getRole(it) == role; });
  };
  auto is = [&](unsigned operand, Role role) {
    return found.getRole(op->getOperand(operand)) == role;
  };
  bool isCast = isa<arith::ExtFOp, arith::TruncFOp>(op);
  if (count(Role::Shifted)) {
    if (isCast || isa<math::ExpOp>(op))
      return isCast ? Role::Shifted : Role::Weight;
    return std::nullopt;
  }
  if (count(Role::Weight)) {
    auto isZero = [](Value it) { return matchPattern(it, m_AnyZeroFloat()); };
    bool isLinear =
        isCast || isa<arith::MulFOp>(op) ||
        (isa<arith::DivFOp>(op) && is(0, Role::Weight)) ||
        (isa<arith::SelectOp>(op) && llvm::any_of(op->getOperands(), isZero));
    if (isLinear && count(Role::Weight) == 1 && !count(Role::Plain))
      return Role::Weight;
    return std::nullopt;
  }
  if (!count(Role::Plain))
    return count(Role::Total) ? Role::Total : Role::Row;
  if (!count(Role::Total))
    return Role::Plain;
  if (!isa<arith::SubFOp>(op) || !is(0, Role::Plain) ||
      (found.logit && found.logit != op->getOperand(0)))
    return std::nullopt;
  found.logit = op->getOperand(0);
  return Role::Shifted;
}

/// Takes an op that is in no block. Null if a softmax cannot be run through it.
Value AttentionReader::add(Operation *op) {
  for (Operation &known : *found.body)
    if (OperationEquivalence::isEquivalentTo(
            op, &known, OperationEquivalence::exactValueMatch, nullptr,
            OperationEquivalence::IgnoreLocations)) {
      op->erase();
      return known.getResult(0);
    }
  found.body->push_back(op);
  std::optional<Role> role = classify(op);
  if (!role)
    return nullptr;
  found.roles[op->getResult(0)] = *role;
  return op->getResult(0);
}

/// From a value that the newest member can see, to one of the body.
Value AttentionReader::translate(Value value) {
  if (Value known = mapping.lookupOrNull(value))
    return known;
  const Stage &stage = found.members.back();
  Operation *op = value.getDefiningOp();
  Value result;
  if (const Access *access = stage.findAccess(value)) {
    if (auto known = contents.find(getRoot(access->buffer));
        known != contents.end())
      result = known->second.value;
    else if (!access->isWritten)
      result = addLeaf(value, stage.varies(*access, stage.axes[1]) ? Role::Plain
                                                                   : Role::Row);
  } else if (value.getParentBlock() != stage.op.getBlock()) {
    result = matchPattern(value, m_Constant()) ? add(op->clone())
                                               : addLeaf(value, Role::Row);
  } else if (!op) {
    result = translate(
        stage.op->getOperand(cast<BlockArgument>(value).getArgNumber()));
  } else if (auto index = dyn_cast<linalg::IndexOp>(op)) {
    bool isKey = llvm::is_contained(stage.axes[1], index.getDim());
    result = addLeaf(value, isKey ? Role::Plain : Role::Row);
  } else if (op->getNumResults() == 1 && op->getNumRegions() == 0 &&
             llvm::all_of(op->getOperands(),
                          [&](Value it) { return bool(translate(it)); })) {
    result = add(op->clone(mapping));
  }
  if (result)
    mapping.map(value, result);
  else
    mapping.erase(value);
  return result;
}

/// What the newest member's reduction starts from, if a fill has set it.
Value AttentionReader::readInitial(const Access &output) {
  Operation *op = found.members.back().op;
  for (int steps = 0; (op = op->getPrevNode()) && steps < kMostSteps;) {
    if (leavesMemoryAlone(op) || isa<cf::AssertOp>(op))
      continue;
    ++steps;
    if (llvm::none_of(op->getOperands(), [&](Value it) {
          return getRoot(it) == getRoot(output.buffer);
        }))
      continue;
    std::optional<Nest> fill = Nest::of(op);
    std::optional<NestOperand> source =
        fill ? fill->getForwardedInput() : std::nullopt;
    if (!source || source->value.getType() != output.argument.getType() ||
        !fill->covers(fill->outputs.front()))
      return nullptr;
    found.fills.push_back(op);
    return translate(source->value);
  }
  return nullptr;
}

/// Gives `stage` the axes along which `operand` walks all of its buffer, or
/// checks that it has those.
bool AttentionReader::setAxes(Stage &stage, const Nest &nest,
                              const NestOperand &operand, bool hasKeys) const {
  std::optional<SmallVector<unsigned>> rows = nest.getCoveringLoops(operand);
  stage.axes.resize(2);
  if (!rows || !getRoot(operand.value).getDefiningOp<IntervalOp>())
    return false;
  if (hasKeys) {
    if (rows->empty() || nest.ranges[rows->back()] != keys ||
        (!stage.axes[1].empty() && stage.axes[1][0] != rows->back()))
      return false;
    stage.axes[1] = {rows->pop_back_val()};
  }
  if (!stage.axes[0].empty() && !llvm::equal(stage.axes[0], *rows))
    return false;
  stage.axes[0].assign(*rows);
  return true;
}

bool AttentionReader::addMember(const Nest &nest) {
  auto op = dyn_cast<linalg::LinalgOp>(nest.op);
  if (!op || !op.getBlock()->getOps<cf::AssertOp>().empty())
    return false;
  Stage &stage = found.members.emplace_back(op);
  mapping.clear();
  std::optional<SmallVector<Value>> gathered = stage.getGathered();
  if (!gathered ||
      llvm::any_of(*gathered, [&](Value it) { return isInternal(it); }))
    return false;
  found.external.insert_range(*gathered);
  for (const NestOperand &input : nest.inputs) {
    if (!input.getType())
      continue;
    auto known = contents.find(getRoot(input.value));
    if (known == contents.end())
      found.external.insert(input.value);
    else if (!setAxes(stage, nest, input, known->second.hasKeys))
      return false;
  }
  return true;
}

static std::optional<Combiner> matchSumOfProducts(const Stage &stage) {
  SmallVector<Combiner, 1> combiners = matchCombiners(stage);
  if (stage.serialLoops.empty() || combiners.size() != 1 ||
      combiners[0].factors.size() != 2 || !combiners[0].type.isF32() ||
      !stage.hasPureBody() || stage.op.hasIndexSemantics())
    return std::nullopt;
  return combiners[0];
}

/// Takes off what extends a factor, and what scales all its elements alike.
static Value stripFactor(Attention::Product &product, Value factor) {
  Block *body = product.stage.op.getBlock();
  auto product32 = factor.getDefiningOp<arith::MulFOp>();
  if (product32 && product32->getBlock() == body && factor.getType().isF32())
    for (unsigned side : {0, 1})
      if (getSourceInputs(product.stage, product32.getOperand(side)).empty()) {
        product.scales.push_back(product32.getOperand(side));
        return stripFactor(product, product32.getOperand(1 - side));
      }
  auto extension = factor.getDefiningOp<arith::ExtFOp>();
  return extension && extension->getBlock() == body ? extension.getIn()
                                                    : factor;
}

static bool isHead(const Stage &stage, const Axis &loops) {
  return stage.getExtent(loops) > 1 && stage.getExtent(loops) <= kLargestHead;
}

bool AttentionReader::addFirst(linalg::LinalgOp op) {
  std::optional<Nest> nest =
      op.getNumReductionLoops() > 0 ? Nest::of(op) : std::nullopt;
  if (!nest || !addMember(*nest))
    return false;
  Stage &stage = found.members.back();
  std::optional<Combiner> combiner = matchSumOfProducts(stage);
  if (!combiner || stage.parallelLoops.empty() ||
      !isHead(stage, stage.serialLoops))
    return false;
  keys = stage.extents[stage.parallelLoops.back()];
  if (!setAxes(stage, *nest, nest->outputs.front(), /*hasKeys=*/true))
    return false;

  Value query = combiner->factors[0], key = combiner->factors[1];
  if (dependsOn(stage, query, stage.axes[1]))
    std::swap(query, key);
  const Access &output = stage.getOutputs().front();
  Value initial = readInitial(output);
  if (!initial || !matchPattern(initial, m_AnyZeroFloat()) ||
      dependsOn(stage, query, stage.axes[1]) ||
      !dependsOn(stage, key, stage.axes[1]) ||
      !dependsOn(stage, query, stage.serialLoops))
    return false;
  Attention::Product &product = found.products.emplace_back(stage);
  product.stage.axes = {stage.axes[0], {}, stage.axes[1], stage.serialLoops};
  product.factors = {stripFactor(product, query), stripFactor(product, key)};

  Value score = found.score = addArgument(combiner->type, Role::Plain);
  if (initial.getType() != score.getType()) {
    OpBuilder builder(op.getContext());
    score = add(arith::TruncFOp::create(builder, op.getLoc(), initial.getType(),
                                        score));
  }
  contents[getRoot(output.buffer)] = {score, true};
  return true;
}

bool AttentionReader::addMiddle(const Nest &nest) {
  Stage &stage = found.members.back();
  SmallVector<Combiner, 1> combiners = matchCombiners(stage);
  bool reduces = !stage.serialLoops.empty();
  if (stage.axes.empty() ||
      stage.axes[0].size() + stage.axes[1].size() !=
          stage.parallelLoops.size() + stage.serialLoops.size() ||
      (reduces && (combiners.empty() || stage.serialLoops != stage.axes[1])))
    return false;
  bool hasKeys = !reduces && !stage.axes[1].empty();
  SmallVector<Value> results;
  for (auto [index, output] : llvm::enumerate(stage.getOutputs())) {
    if (!setAxes(stage, nest, nest.outputs[index], hasKeys))
      return false;
    if (!reduces) {
      results.push_back(
          translate(stage.op.getBlock()->back().getOperand(index)));
      continue;
    }
    Operation *step = combiners[index].op;
    Value term =
        translate(step->getOperand(step->getOperand(0) == output.argument));
    Value initial = readInitial(output);
    if (!term || !initial ||
        (found.getRole(term) > Role::Plain &&
         (found.getRole(term) != Role::Weight || !isa<arith::AddFOp>(step))))
      return false;
    results.push_back(addArgument(initial.getType(), Role::Total));
    found.reductions.push_back(
        {combiners[index], results.back(), initial, term});
  }
  for (auto [output, result] : llvm::zip(stage.getOutputs(), results))
    contents[getRoot(output.buffer)] = {result, hasKeys};
  return !llvm::is_contained(results, Value());
}

bool AttentionReader::addLast(const Combiner &combiner) {
  const Stage &stage = found.members.back();
  auto isWeight = [&](Value factor) {
    return llvm::any_of(getSourceInputs(stage, factor), [&](const Access *it) {
      return isInternal(it->buffer);
    });
  };
  Value weight = combiner.factors[0], value = combiner.factors[1];
  if (isWeight(value))
    std::swap(weight, value);
  Axis columns;
  for (unsigned loop : stage.parallelLoops)
    if (!llvm::is_contained(stage.axes[0], loop))
      columns.push_back(loop);
  if (isWeight(value) || isInternal(stage.getOutputs().front().buffer) ||
      stage.serialLoops != stage.axes[1] || !isHead(stage, columns) ||
      dependsOn(stage, weight, columns) || !dependsOn(stage, value, columns))
    return false;
  found.weight = translate(weight);
  if (!found.weight || found.getRole(found.weight) != Role::Weight)
    return false;
  Attention::Product &product = found.products.emplace_back(stage);
  product.stage.axes = {stage.axes[0], {}, columns, stage.axes[1]};
  product.factors[1] = stripFactor(product, value);
  return true;
}

/// Moves to the rows' axis as many inner loops as leave keys and values still.
void AttentionReader::shareKeys() {
  auto getSizes = [](const Attention::Product &product) {
    const Stage &stage = product.stage;
    ArrayRef<unsigned> loops = stage.axes[kBatch];
    SmallVector<std::pair<int64_t, int64_t>> sizes = {{1, 0}};
    for (unsigned loop : llvm::reverse(loops)) {
      if (dependsOn(stage, product.factors[1], loop))
        break;
      sizes.emplace_back(stage.getStaticFactor(loops.take_back(sizes.size())),
                         sizes.back().second +
                             (stage.extents[loop] == kDynamic));
    }
    return sizes;
  };
  auto sizes = llvm::map_to_vector(found.products, getSizes);
  while (!llvm::is_contained(sizes[1], sizes[0].back()))
    sizes[0].pop_back();
  for (auto [product, own] : llvm::zip(found.products, sizes)) {
    size_t count = llvm::find(own, sizes[0].back()) - own.begin();
    Axis &batch = product.stage.axes[kBatch];
    product.stage.axes[kRows].assign(batch.end() - count, batch.end());
    batch.pop_back_n(count);
  }
}

bool AttentionReader::read(linalg::LinalgOp first) {
  if (!addFirst(first))
    return false;
  Operation *op = first;
  for (int steps = 0; !found.weight;) {
    op = op->getNextNode();
    if (!op || steps == kMostSteps)
      return false;
    if (leavesMemoryAlone(op) || isa<cf::AssertOp>(op))
      continue;
    ++steps;
    // The members will all run where the last does.
    if (llvm::none_of(op->getOperands(),
                      [&](Value it) { return isInternal(it); })) {
      if (llvm::any_of(found.external,
                       [&](Value it) { return mayWrite(op, it); }))
        return false;
      continue;
    }
    std::optional<Nest> nest = Nest::of(op);
    if (!nest || !addMember(*nest) || found.members.back().axes.empty())
      return false;
    const Stage &stage = found.members.back();
    std::optional<Combiner> product = matchSumOfProducts(stage);
    bool isLast = product && stage.axes[0].size() < stage.parallelLoops.size();
    if (isLast ? !addLast(*product) : !addMiddle(*nest))
      return false;
  }

  SmallVector<Operation *> ops = found.getOps();
  for (const Stage &member : llvm::drop_end(found.members))
    for (const Access &output : member.getOutputs())
      found.internal.insert(getRoot(output.buffer));
  for (Value root : found.internal) {
    std::optional<SmallVector<Operation *>> users = getAccessors(root);
    if (!users || llvm::any_of(*users, [&](Operation *user) {
          return !llvm::is_contained(ops, user);
        }))
      return false;
  }
  Value result = found.members.back().getOutputs().front().buffer;
  if (llvm::any_of(found.external, [&](Value it) {
        return mayAlias(it, result) || isInternal(it);
      }))
    return false;
  shareKeys();
  return true;
}

std::optional<Attention> Attention::of(Operation *op) {
  Attention found;
  found.body = std::make_unique<Block>();
  auto first = dyn_cast<linalg::LinalgOp>(op);
  if (first && AttentionReader(found).read(first))
    return found;
  return std::nullopt;
}

bool Attention::isMaximum(const Reduction &reduction) const {
  return reduction.term == logit &&
         isa<arith::MaximumFOp, arith::MaxNumFOp>(reduction.combiner.op);
}

SmallVector<Operation *> Attention::getOps() const {
  SmallVector<Operation *> ops = fills;
  for (const Stage &member : members)
    ops.push_back(member.op);
  return ops;
}
