//===- Bytecode.cpp - Versions of the dialect in bytecode -----------------===//

#include "Dialect/Bytecode.h"

#include "memplan/Dialect/MemPlan.h"

using namespace mlir;
using namespace memplan;

static constexpr uint64_t kVersion = 1;
/// Of MLIR's own format: the first that stores segment sizes as plain numbers.
static constexpr uint64_t kNativeSegmentSizes = 6;

void BytecodeVersions::writeVersion(DialectBytecodeWriter &writer) const {
  writer.writeVarInt(kVersion);
}

std::unique_ptr<DialectVersion>
BytecodeVersions::readVersion(DialectBytecodeReader &reader) const {
  uint64_t version = 0;
  if (failed(reader.readVarInt(version)))
    return nullptr;
  if (version <= kVersion)
    return std::make_unique<DialectVersion>();
  reader.emitError("a newer MemPlan wrote this bytecode, in version ")
      << version << " of the dialect";
  return nullptr;
}

static bool hasVersion(DialectBytecodeReader &reader) {
  return succeeded(reader.getDialectVersion<MemPlanDialect>());
}

template <typename Op>
static LogicalResult readDictionary(DialectBytecodeReader &reader,
                                    typename Op::Properties &properties) {
  DictionaryAttr dictionary;
  if (failed(reader.readAttribute(dictionary)))
    return failure();
  return Op::setPropertiesFromAttr(properties, dictionary,
                                   [&] { return reader.emitError(); });
}

template <typename... Attrs>
static bool readOptional(DialectBytecodeReader &reader, Attrs &...attributes) {
  return (succeeded(reader.readOptionalAttribute(attributes)) && ...);
}

void IntervalOp::writeProperties(DialectBytecodeWriter &writer) {
  writer.writeAttribute(getOperation()->getPropertiesAsAttribute());
}

LogicalResult IntervalOp::readProperties(DialectBytecodeReader &reader,
                                         OperationState &state) {
  auto &own = state.getOrAddProperties<Properties>();
  if (hasVersion(reader))
    return readDictionary<IntervalOp>(reader, own);
  if (!readOptional(reader, own.alignment, own.bounds, own.label, own.live,
                    own.no_reuse, own.offset))
    return failure();
  MutableArrayRef<int32_t> segments = own.operandSegmentSizes;
  bool isNative = reader.getBytecodeVersion() >= kNativeSegmentSizes;
  if (!isNative) {
    DenseI32ArrayAttr sizes;
    if (failed(reader.readAttribute(sizes)) ||
        sizes.size() != std::ssize(segments))
      return failure();
    llvm::copy(sizes.asArrayRef(), segments.begin());
  }
  return success(succeeded(reader.readAttribute(own.pool)) &&
                 readOptional(reader, own.slots) &&
                 (!isNative || succeeded(reader.readSparseArray(segments))));
}

void PoolOp::writeProperties(DialectBytecodeWriter &writer) {
  writer.writeAttribute(getOperation()->getPropertiesAsAttribute());
}

LogicalResult PoolOp::readProperties(DialectBytecodeReader &reader,
                                     OperationState &state) {
  auto &own = state.getOrAddProperties<Properties>();
  if (hasVersion(reader))
    return readDictionary<PoolOp>(reader, own);
  return success(readOptional(reader, own.base, own.capacity, own.format,
                              own.granule, own.host, own.space) &&
                 succeeded(reader.readAttribute(own.sym_name)));
}
