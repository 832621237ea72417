//===- HostBuilder.cpp - Emits calls to the host ABI ----------------------===//

#include "Backend/Host/HostBuilder.h"

#include "memplan/Dialect/MemPlan.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Async/IR/AsyncTypes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

using namespace mlir;
using namespace memplan;

static constexpr int64_t kWordBytes = 8;

/// The fields of MLIR's memref descriptor.
enum DescriptorField : int64_t { Allocated, Aligned, Offset, Sizes, Strides };

HostTypeConverter::HostTypeConverter(MLIRContext *context)
    : LLVMTypeConverter(context) {
  Type word = IntegerType::get(context, 64);
  addConversion([word](TextureType) { return word; });
  addConversion([word](gpu::AsyncTokenType) { return word; });
  addConversion([word](async::TokenType) { return word; });
  addTypeAttributeConversion([word](BaseMemRefType, Attribute) {
    return AttributeConversionResult::result(IntegerAttr::get(word, 0));
  });
}

HostBuilder::HostBuilder(ModuleOp module)
    : ImplicitLocOpBuilder(module.getLoc(), module.getContext()),
      module(module), converter(module.getContext()) {}

void HostBuilder::startAt(Operation *op) {
  setInsertionPoint(op);
  setLoc(op->getLoc());
  usedWords = 0;
}

Type HostBuilder::getPointerType() { return getType<LLVM::LLVMPointerType>(); }

Block &HostBuilder::getEntryBlock() {
  return getBlock()->getParent()->getParentOfType<func::FuncOp>().front();
}

Value HostBuilder::getFrame() { return getEntryBlock().getArguments().back(); }

Value HostBuilder::load(Type type, Value pointer, int64_t offset) {
  return LLVM::LoadOp::create(*this, type, offsetBy(pointer, offset));
}

Value HostBuilder::loadFromFrame(size_t member) {
  return load(getPointerType(), getFrame(), member);
}

Value HostBuilder::call(size_t member, ValueRange words, Type result) {
  Value table = loadFromFrame(offsetof(MemPlanHostFrame, calls));
  SmallVector<Value> operands{load(getPointerType(), table, member),
                              getFrame()};
  llvm::append_range(operands, words);
  auto type = LLVM::LLVMFunctionType::get(
      result ? result : getType<LLVM::LLVMVoidType>(),
      llvm::to_vector(ValueRange(operands).drop_front().getTypes()));
  auto op = LLVM::CallOp::create(*this, type, operands);
  return result ? op.getResult() : Value();
}

Value HostBuilder::getWord(int64_t value) {
  return arith::ConstantIntOp::create(*this, value, 64);
}

Value HostBuilder::toWord(Value value) {
  if (value.getType().isInteger(64))
    return value;
  if (value.getType().isIndex())
    return createOrFold<arith::IndexCastOp>(getI64Type(), value);
  return createOrFold<arith::ExtSIOp>(getI64Type(), value);
}

Value HostBuilder::getString(StringRef text) {
  LLVM::GlobalOp &global = strings[text];
  if (!global) {
    auto top = OpBuilder::atBlockBegin(module.getBody());
    global = LLVM::GlobalOp::create(
        top, getLoc(), LLVM::LLVMArrayType::get(getI8Type(), text.size() + 1),
        /*isConstant=*/true, LLVM::Linkage::Private,
        "memplan.text." + std::to_string(strings.size()),
        getStringAttr(text.str() + '\0'));
  }
  return LLVM::AddressOfOp::create(*this, global);
}

Value HostBuilder::reserveWords(int64_t count) {
  LLVM::AllocaOp &stack = stacks[&getEntryBlock()];
  if (!stack) {
    InsertionGuard guard(*this);
    setInsertionPointToStart(&getEntryBlock());
    stack = LLVM::AllocaOp::create(*this, getPointerType(),
                                   LLVM::LLVMArrayType::get(getI64Type(), 0),
                                   getWord(1));
  }
  int64_t first = std::exchange(usedWords, usedWords + count);
  if (std::cmp_greater(
          usedWords,
          cast<LLVM::LLVMArrayType>(stack.getElemType()).getNumElements()))
    stack.setElemType(LLVM::LLVMArrayType::get(getI64Type(), usedWords));
  return offsetBy(stack, first * kWordBytes);
}

Value HostBuilder::storeWords(ValueRange values) {
  Value array = reserveWords(values.size());
  for (auto [index, value] : llvm::enumerate(values))
    LLVM::StoreOp::create(*this, value, offsetBy(array, index * kWordBytes));
  return array;
}

Value HostBuilder::offsetBy(Value pointer, int64_t bytes) {
  return bytes == 0 ? pointer : offsetBy(pointer, getWord(bytes));
}

Value HostBuilder::offsetBy(Value pointer, Value bytes) {
  return LLVM::GEPOp::create(*this, getPointerType(), getI8Type(), pointer,
                             bytes);
}

Value HostBuilder::multiply(Value lhs, Value rhs) {
  return createOrFold<arith::MulIOp>(lhs, rhs);
}

Value HostBuilder::extract(Value memref, ArrayRef<int64_t> field) {
  Value descriptor =
      createBridge(*this, memref, converter.convertType(memref.getType()));
  return LLVM::ExtractValueOp::create(*this, descriptor, field);
}

static MemRefType getMemRefType(Value memref) {
  return cast<MemRefType>(memref.getType());
}

Value HostBuilder::getAddress(Value memref, ValueRange indices) {
  MemRefType type = getMemRefType(memref);
  int64_t offset = type.getStridesAndOffset().second;
  if (offset == 0 && indices.empty())
    return extract(memref, Aligned);
  Value element =
      ShapedType::isStatic(offset) ? getWord(offset) : extract(memref, Offset);
  for (auto [dim, index] : llvm::enumerate(indices))
    element = createOrFold<arith::AddIOp>(
        element, multiply(toWord(index), getStride(memref, dim)));
  return offsetBy(
      extract(memref, Aligned),
      multiply(element, getWord(getStoredBytes(type.getElementType()))));
}

Value HostBuilder::getAllocation(Value memref) {
  return extract(memref, Allocated);
}

Value HostBuilder::getSize(Value memref, int64_t dim) {
  int64_t size = getMemRefType(memref).getDimSize(dim);
  return ShapedType::isStatic(size) ? getWord(size)
                                    : extract(memref, {Sizes, dim});
}

SmallVector<Value> HostBuilder::getSizes(Value memref) {
  return llvm::map_to_vector(llvm::seq(getMemRefType(memref).getRank()),
                             [&](int64_t dim) { return getSize(memref, dim); });
}

Value HostBuilder::getStride(Value memref, int64_t dim) {
  int64_t stride = getMemRefType(memref).getStridesAndOffset().first[dim];
  return ShapedType::isStatic(stride) ? getWord(stride)
                                      : extract(memref, {Strides, dim});
}

Value HostBuilder::getDenseBytes(Value memref, int64_t firstDim) {
  MemRefType type = getMemRefType(memref);
  Value bytes = getWord(getStoredBytes(type.getElementType()));
  for (int64_t dim = firstDim; dim < type.getRank(); ++dim)
    bytes = multiply(bytes, getSize(memref, dim));
  return bytes;
}

std::pair<Value, Value> HostBuilder::getSpan(Value memref) {
  MemRefType type = getMemRefType(memref);
  if (type.getLayout().isIdentity())
    return {getAddress(memref), getDenseBytes(memref)};

  // In elements from the first one. `nonEmpty` is 0 or 1.
  Value zero = getWord(0), one = getWord(1);
  Value low = zero, high = one, nonEmpty = one;
  for (int64_t dim = 0; dim < type.getRank(); ++dim) {
    Value size = getSize(memref, dim);
    Value reach = multiply(createOrFold<arith::SubIOp>(size, one),
                           getStride(memref, dim));
    low = createOrFold<arith::AddIOp>(
        low, createOrFold<arith::MinSIOp>(reach, zero));
    high = createOrFold<arith::AddIOp>(
        high, createOrFold<arith::MaxSIOp>(reach, zero));
    nonEmpty = createOrFold<arith::MinSIOp>(nonEmpty, size);
  }
  Value width =
      multiply(nonEmpty, getWord(getStoredBytes(type.getElementType())));
  return {offsetBy(getAddress(memref), multiply(low, width)),
          multiply(createOrFold<arith::SubIOp>(high, low), width)};
}

Value HostBuilder::viewAs(MemRefType type, Value pointer,
                          ValueRange dynamicSizes) {
  return createMemRefAt(*this, converter, type, pointer, dynamicSizes);
}
