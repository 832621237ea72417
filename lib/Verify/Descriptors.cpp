//===- Descriptors.cpp - Records can hold what they describe --------------===//

#include "Verify/Checks.h"

#include "Dialect/Kernels.h"
#include "Dialect/Pools.h"
#include "Dialect/Records.h"
#include "Verify/Views.h"

using namespace mlir;
using namespace memplan;

/// The limits of `cuTensorMapEncodeTiled`.
static constexpr int64_t kMaxMapRank = 5, kMaxMapExtent = int64_t{1} << 32,
                         kMapStrideLimit = int64_t{1} << 40,
                         kMaxBoxExtent = 256;

/// The limits of a 2-D texture over linear memory.
static constexpr int64_t kMaxTextureWidth = 131072, kMaxTextureHeight = 65000,
                         kMaxTexturePitch = 2097120;

namespace {
class DescriptorCheck {
public:
  DescriptorCheck(const Program &program, ModuleFacts &facts)
      : program(program), facts(facts) {}

  LogicalResult run();

private:
  void checkField(DescriptorOp descriptor, Value view, Location loc);
  void checkArguments(CallOpInterface call);
  void checkTensorMap(TensorMapOp map);
  void checkBox(TensorMapOp map, int64_t elementBytes);
  void checkMapStorage(TensorMapOp map);
  void checkTexture(TextureOp texture);
  void checkStart(Operation *op, int64_t alignment);
  SmallVector<int64_t> getByteStrides(Operation *op, int64_t alignment);
  InFlightDiagnostic refuse(Operation *op, Kind kind = Kind::DescriptorLimit);

  const Program &program;
  ModuleFacts &facts;
  Views views;
  Verdict verdict;
};
} // namespace

InFlightDiagnostic DescriptorCheck::refuse(Operation *op, Kind kind) {
  verdict &= failure();
  return emitRefusal(op->getLoc(), kind)
         << (isa<TextureOp>(op) ? "the texture " : "the tensor map ");
}

/// Checks the range that `view` has, or else that of each buffer it may be in.
void DescriptorCheck::checkField(DescriptorOp descriptor, Value view,
                                 Location loc) {
  Views::Position position = views.get(view);
  auto type = dyn_cast<MemRefType>(view.getType());
  std::optional<CheckedInt> reach = type ? getReachInBytes(type) : std::nullopt;
  for (Value origin : program.getOrigins(view)) {
    if (auto argument = dyn_cast<BlockArgument>(origin))
      facts.callees[program.getFunction()].described.insert(
          {argument.getArgNumber(), descriptor});
    PlaceableOpInterface placed = getPlaced(origin, facts);
    if (!placed)
      continue;
    PoolOp pool = getPool(placed, &facts.tables);
    PoolRules rules = pool.getRules();
    rules.format = descriptor.getFormat().getFormat();
    rules.capacity.reset();
    CheckedInt offset = *placed.getOffset();
    Request request{placed.getRequest().size};
    std::string subject = describeBuffer(placed);
    if (view != origin && position.root == origin && position.first &&
        view == descriptor.getBuffer()) {
      // The last slot is the highest.
      auto interval = dyn_cast<IntervalOp>(*placed);
      if (interval && interval.getSlots())
        offset += interval.getSlotStride() * (*interval.getSlots() - 1);
      offset += *position.first;
      request.size = reach.value_or(0);
      rules.granule = 1;
      subject = "a view of " + subject;
    }
    RangeResult range = checkRange(rules, offset, request);
    if (!range && range.getViolation().kind == Kind::AddressUnrepresentable)
      verdict &=
          emitViolation(loc, subject, range.getViolation(), pool, descriptor);
  }
}

void DescriptorCheck::checkArguments(CallOpInterface call) {
  // A copy, since a recursive call adds to it.
  auto described = facts.callees.lookup(facts.getCallee(call)).described;
  for (auto [number, descriptor] : described)
    if (number < call.getArgOperands().size())
      checkField(descriptor, call.getArgOperands()[number], call.getLoc());
}

/// An argument's own address is checked when the record is encoded.
void DescriptorCheck::checkStart(Operation *op, int64_t alignment) {
  Views::Position position = views.get(op->getOperand(0));
  if (!position.first)
    return;
  auto checkAddress = [&](CheckedInt start, const Twine &where) {
    if (int64_t address = (start + *position.first).valueOr(0);
        address % alignment != 0)
      refuse(op, Kind::Misaligned)
          << "starts at " << (where.isTriviallyEmpty() ? "address " : "byte ")
          << address << where.str() << ", which is not a multiple of "
          << alignment;
  };
  if (PlaceableOpInterface placed = getPlaced(position.root, facts))
    checkAddress(CheckedInt(*placed.getOffset()) +
                     getPool(placed, &facts.tables).getRules().base,
                 {});
  else
    checkAddress(0, " of its buffer");
}

/// Checks that rows are contiguous and aligned, and gives the constant strides
/// of the outer dimensions.
SmallVector<int64_t> DescriptorCheck::getByteStrides(Operation *op,
                                                     int64_t alignment) {
  auto type = cast<MemRefType>(op->getOperand(0).getType());
  SmallVector<int64_t> strides, outer;
  int64_t offset = 0;
  if (failed(type.getStridesAndOffset(strides, offset)) ||
      (strides.pop_back_val() != 1 && type.getShape().back() != 1))
    refuse(op) << "needs an innermost stride of 1, and has " << type;
  for (int64_t stride :
       llvm::make_filter_range(strides, ShapedType::isStatic)) {
    outer.push_back(
        (CheckedInt(stride) * *getElementBytes(type)).valueOr(kMaxBytes));
    if (outer.back() < 0 || outer.back() % alignment != 0)
      refuse(op) << "has a stride of " << outer.back()
                 << " bytes, which is not a positive multiple of " << alignment;
  }
  return outer;
}

void DescriptorCheck::checkBox(TensorMapOp map, int64_t elementBytes) {
  for (int64_t extent : map.getBox())
    if (extent < 1 || extent > kMaxBoxExtent)
      return void(refuse(map) << "has a box dimension of " << extent
                              << "; the limit is 1 to " << kMaxBoxExtent);
  int64_t row = map.getBox().back() * elementBytes;
  if (row % TensorMapOp::kBufferAlignment != 0)
    refuse(map) << "has box rows of " << row
                << " bytes, which is not a multiple of "
                << TensorMapOp::kBufferAlignment;
  std::optional<int64_t> swizzle = map.getSwizzle();
  if (swizzle && !llvm::is_contained({32, 64, 128}, *swizzle))
    refuse(map) << "has a swizzle of " << *swizzle
                << " bytes; expected 32, 64 or 128";
  else if (swizzle && row > *swizzle)
    refuse(map) << "has box rows of " << row
                << " bytes, above its swizzle span of " << *swizzle;
}

void DescriptorCheck::checkMapStorage(TensorMapOp map) {
  FlatSymbolRefAttr name = map.getStorageAttr();
  if (!name && !map.use_empty() &&
      llvm::all_of(map->getUses(), passesMapByValue))
    return;
  auto storage = dyn_cast_if_present<AppendedOp>(
      name ? lookupOutward(map, name, &facts.tables) : nullptr);
  if (!storage) {
    verdict &= emitKind(map.getLoc(), Kind::Unplanned)
               << "the tensor map has no appended storage; run memplan-append";
    return;
  }
  auto [size, alignment] = storage.getRequest();
  if (size.valueOr(kMaxBytes) < TensorMapOp::kBytes)
    refuse(map, Kind::OutOfBounds)
        << "takes " << TensorMapOp::kBytes << " bytes, and " << name << " has "
        << *size.get();
  if (alignment % TensorMapOp::kBytes != 0)
    refuse(map, Kind::Misaligned)
        << "needs an alignment of " << TensorMapOp::kBytes << ", and " << name
        << " has one of " << alignment;
}

void DescriptorCheck::checkTensorMap(TensorMapOp map) {
  checkMapStorage(map);
  if (const Chip *chip = getChip(map); chip && !chip->hasTensorMaps())
    refuse(map) << "needs sm_90 or later, and the chip is " << chip->name;
  MemRefType type = map.getBuffer().getType();
  int64_t elementBytes = getElementBytes(type).value_or(0);
  if (type.getRank() < 1 || type.getRank() > kMaxMapRank)
    return void(refuse(map) << "has rank " << type.getRank()
                            << "; the limit is 1 to " << kMaxMapRank);
  if (!llvm::is_contained({1, 2, 4, 8}, elementBytes))
    return void(refuse(map) << "needs elements of 1, 2, 4 or 8 bytes, and has "
                            << type.getElementType());
  for (int64_t extent : type.getShape())
    if (extent == 0 || extent > kMaxMapExtent)
      refuse(map) << "has a dimension of " << extent
                  << "; the limit is 1 to 2^32";
  for (int64_t stride : getByteStrides(map, TensorMapOp::kBufferAlignment))
    if (stride >= kMapStrideLimit)
      refuse(map) << "has a stride of " << stride
                  << " bytes; it must be below 2^40";
  checkBox(map, elementBytes);
  checkStart(map, TensorMapOp::kBufferAlignment);
}

void DescriptorCheck::checkTexture(TextureOp texture) {
  ArrayRef<int64_t> shape = texture.getBuffer().getType().getShape();
  if (llvm::is_contained(shape, 0) || shape[0] > kMaxTextureHeight ||
      shape[1] > kMaxTextureWidth)
    refuse(texture) << "is a " << texture.getBuffer().getType()
                    << "; the limit is 1 to " << kMaxTextureHeight
                    << " rows of 1 to " << kMaxTextureWidth << " elements";
  for (int64_t pitch : getByteStrides(texture, TextureOp::kPitchAlignment))
    if (pitch > kMaxTexturePitch)
      refuse(texture) << "has a stride of " << pitch << " bytes; the limit is "
                      << kMaxTexturePitch;
  checkStart(texture, TextureOp::kBufferAlignment);
}

LogicalResult DescriptorCheck::run() {
  program.getFunction()->walk([&](Operation *op) {
    if (auto descriptor = dyn_cast<DescriptorOp>(op))
      checkField(descriptor, descriptor.getBuffer(), op->getLoc());
    else if (auto call = dyn_cast<CallOpInterface>(op))
      checkArguments(call);
    else if (auto map = dyn_cast<TensorMapOp>(op))
      checkTensorMap(map);
    else if (auto texture = dyn_cast<TextureOp>(op))
      checkTexture(texture);
  });
  return verdict;
}

LogicalResult memplan::checkDescriptors(const Program &program,
                                        ModuleFacts &facts) {
  return DescriptorCheck(program, facts).run();
}
