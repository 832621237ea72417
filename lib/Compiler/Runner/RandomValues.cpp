//===- RandomValues.cpp - Made-up inputs and weights ----------------------===//

#include "Compiler/Runner/RandomValues.h"

#include "Backend/Host/HostProgram.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Support/DebugStringHelper.h"
#include "llvm/ADT/StringSwitch.h"

#include <random>

using namespace mlir;
using namespace memplan;

namespace {
/// What a program does with a value's elements, or with numbers that it makes
/// from them and from constants alone.
struct Role {
  /// It takes a root or a logarithm, or divides by them.
  bool mustBePositive = false;
  /// It multiplies something else by them.
  bool scales = false;
  /// They become indices.
  bool indexes = false;
  /// The least size of a dimension that they index, if one is known.
  std::optional<int64_t> indexBound;
};

class RoleFinder {
public:
  Role find(ValueRange starts);

private:
  void visit(OpOperand &use);
  bool noteIndex(OpOperand &use);
  bool isDerived(Value value, int depth = 4);

  /// A role shows within a few ops, or not at all.
  static constexpr size_t kMostValues = 64;
  SetVector<Value> reached;
  Role role;
};
} // namespace

/// Whether `value` comes from the values followed so far, and from constants.
bool RoleFinder::isDerived(Value value, int depth) {
  if (reached.contains(value) || matchPattern(value, m_Constant()))
    return true;
  Operation *op = value.getDefiningOp();
  if (auto structured =
          dyn_cast<linalg::LinalgOp>(value.getParentBlock()->getParentOp());
      structured && !op)
    return isDerived(
        structured.getMatchingOpOperand(cast<BlockArgument>(value))->get(),
        depth);
  return op && depth > 0 && llvm::all_of(op->getOperands(), [&](Value operand) {
           return isDerived(operand, depth - 1);
         });
}

bool RoleFinder::noteIndex(OpOperand &use) {
  Operation *op = use.getOwner();
  int64_t position = use.getOperandNumber();
  bool isGather = op->getName().getStringRef() == "tosa.gather";
  if (position == 0 ||
      !(isGather || isa<tensor::ExtractOp, memref::LoadOp>(op)))
    return false;
  role.indexes = true;
  auto table = cast<ShapedType>(op->getOperand(0).getType());
  int64_t size = table.hasRank() ? table.getDimSize(position - !isGather) : 0;
  if (size > 0)
    role.indexBound = std::min(size, role.indexBound.value_or(size));
  return true;
}

void RoleFinder::visit(OpOperand &use) {
  Operation *op = use.getOwner();
  if (auto structured = dyn_cast<linalg::LinalgOp>(op)) {
    if (use.getOperandNumber() < structured.getBlock()->getNumArguments())
      reached.insert(structured.getMatchingBlockArgument(&use));
    return;
  }
  if (isa<linalg::YieldOp>(op)) {
    reached.insert(op->getParentOp()->getNumResults() > 0
                       ? op->getParentOp()->getResult(use.getOperandNumber())
                       : cast<linalg::LinalgOp>(op->getParentOp())
                             .getDpsInits()[use.getOperandNumber()]);
    return;
  }
  if (noteIndex(use))
    return;

  // The arith, math and tosa dialects agree on these names.
  StringRef name = op->getName().stripDialect();
  bool isInteger = !isa<FloatType>(getElementTypeOrSelf(use.get()));
  bool staysAlone = llvm::all_of(op->getOperands(),
                                 [&](Value value) { return isDerived(value); });
  role.indexes |= name.starts_with("index_cast");
  role.scales |= !staysAlone && name.starts_with("mul");
  role.mustBePositive |=
      name.ends_with("sqrt") || name.starts_with("log") ||
      name == "reciprocal" ||
      (name.starts_with("pow") && use.getOperandNumber() == 0) ||
      (name.starts_with("div") && use.getOperandNumber() == 1);
  if (staysAlone || isInteger ||
      isa<ViewLikeOpInterface, tensor::ExtractOp, memref::LoadOp>(op))
    reached.insert_range(op->getResults());
}

Role RoleFinder::find(ValueRange starts) {
  reached.insert_range(starts);
  for (size_t next = 0; next < std::min(reached.size(), kMostValues); ++next)
    for (OpOperand &use : reached[next].getUses())
      visit(use);
  return role;
}

namespace {
struct Interval {
  double low, high;
};
} // namespace

/// Draws from [low, high). The standard fixes this engine's numbers, so a seed
/// means the same everywhere.
static void fillUniformly(Array &array, Interval range, uint64_t seed,
                          uint64_t stream) {
  std::seed_seq mixed{seed, seed >> 32, stream};
  std::mt19937_64 engine(mixed);
  for (size_t i = 0, count = array.countNumbers(); i < count; ++i) {
    double value =
        range.low + (range.high - range.low) * 0x1p-53 * (engine() >> 11);
    array.set(i, array.element.isInteger() ? std::floor(value) : value);
  }
}

static Interval chooseIntegers(ElementType element, const Role &role) {
  if (element.kind == ElementType::Bool)
    return {0, 2};
  double most = element.bytes == 1 ? 127 : 32767;
  if (role.indexes)
    return {0, std::min<double>(most, role.indexBound.value_or(2))};
  return {1, 10};
}

/// Keeps the variance of a matrix product's or a convolution's output near
/// that of its input. Nothing, for a vector.
static std::optional<Interval> chooseForMatrix(ArrayRef<int64_t> shape) {
  auto sizes =
      llvm::filter_to_vector(shape, [](int64_t size) { return size > 1; });
  if (sizes.size() < 2)
    return std::nullopt;
  // A filter's outputs are its first dimension or its last. For a matrix it
  // could be either, so this is the mean of the two.
  double count = ShapedType::getNumElements(sizes);
  double terms = sizes.size() == 2
                     ? std::sqrt(count)
                     : count / std::max(sizes.front(), sizes.back());
  return Interval{-std::sqrt(3 / terms), std::sqrt(3 / terms)};
}

void memplan::fillRandomInput(Array &array, Value value, unsigned position,
                              uint64_t seed) {
  Role role = value ? RoleFinder().find(value) : Role{.indexes = true};
  Interval range{-1, 1};
  // An exporter that makes weights arguments puts them after the input.
  std::optional<Interval> matrix = chooseForMatrix(array.shape);
  if (array.element.isInteger())
    range = chooseIntegers(array.element, role);
  else if (role.mustBePositive)
    range = {0.5, 1.5};
  else if (matrix && position > 0)
    range = *matrix;
  fillUniformly(array, range, seed, position);
}

static Interval chooseForWeight(const Array &array, const Role &role) {
  // A mask that hid a whole row would make its softmax NaN.
  if (array.element.kind == ElementType::Bool)
    return {1, 1};
  if (array.element.isInteger())
    return chooseIntegers(array.element, role);
  std::optional<Interval> matrix = chooseForMatrix(array.shape);
  if (matrix && !role.mustBePositive)
    return *matrix;
  return role.mustBePositive || role.scales ? Interval{0.75, 1.25}
                                            : Interval{-0.1, 0.1};
}

static bool isElided(Attribute attribute) {
  auto resource = dyn_cast<DenseResourceElementsAttr>(attribute);
  return resource && !resource.getRawHandle().getBlob();
}

static bool isPlaceholder(Attribute attribute) {
  auto dense = dyn_cast<DenseFPElementsAttr>(attribute);
  return dense && dense.isSplat() && dense.getNumElements() > 1 &&
         isa<RankedTensorType>(dense.getType()) &&
         dense.getSplatValue<APFloat>().isFiniteNonZero();
}

static SmallVector<std::pair<Operation *, NamedAttribute>>
findAttributes(ModuleOp module, function_ref<bool(Attribute)> isWanted) {
  SmallVector<std::pair<Operation *, NamedAttribute>> found;
  module.walk([&](Operation *op) {
    for (NamedAttribute attribute : op->getAttrDictionary())
      if (isWanted(attribute.getValue()))
        found.emplace_back(op, attribute);
  });
  return found;
}

LogicalResult memplan::fillRandomWeights(ModuleOp module, uint64_t seed,
                                         bool placeholders) {
  auto weights = findAttributes(module, [&](Attribute attribute) {
    return isElided(attribute) || (placeholders && isPlaceholder(attribute));
  });
  SymbolTableCollection tables;
  SymbolUserMap readers(tables, module);
  uint64_t stream = uint64_t{1} << 31;
  for (auto [op, attribute] : weights) {
    ShapedType type = cast<ElementsAttr>(attribute.getValue()).getShapedType();
    auto element = ElementType::fromName(debugString(type.getElementType()));
    if (!element)
      return emitError(op->getLoc()) << "cannot make up a " << type;
    llvm::Expected<Array> array = Array::zeros(*element, type.getShape());
    if (!array)
      return emitError(op->getLoc()) << toString(array.takeError());

    SmallVector<Value> values(op->getResults());
    for (Operation *reader : readers.getUsers(op))
      llvm::append_range(values, reader->getResults());
    fillUniformly(*array, chooseForWeight(*array, RoleFinder().find(values)),
                  seed, ++stream);
    op->setAttr(attribute.getName(),
                DenseResourceElementsAttr::get(
                    type, "random_" + std::to_string(stream % (1U << 31)),
                    HeapAsmResourceBlob::allocateAndCopyWithAlign(
                        {array->bytes.data(), array->bytes.size()},
                        element->getPart().bytes)));
  }
  return success();
}

LogicalResult memplan::checkWeightsArePresent(ModuleOp module) {
  auto missing = findAttributes(module, isElided);
  if (missing.empty())
    return success();
  auto [op, attribute] = missing.front();
  return emitElidedError(op->getLoc(),
                         cast<ElementsAttr>(attribute.getValue()));
}
