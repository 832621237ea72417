//===- Segments.cpp - The bytes of constant data --------------------------===//

#include "Backend/Host/HostProgram.h"
#include "Backend/Host/MemRefs.h"
#include "Dialect/Diagnostics.h"
#include "memplan/Array.h"
#include "memplan/Range/Units.h"
#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace memplan;

LogicalResult memplan::emitElidedError(Location loc, ElementsAttr value) {
  InFlightDiagnostic error = emitError(loc)
                             << "the values of this " << value.getType()
                             << " are elided from the file";
  error.attachNote() << "export the model with its weights, or fill them in "
                        "with --random-weights";
  return error;
}

static LogicalResult copyResource(DenseResourceElementsAttr value,
                                  MutableArrayRef<char> to, Location loc) {
  const AsmResourceBlob *blob = value.getRawHandle().getBlob();
  if (!blob)
    return emitElidedError(loc, value);
  if (blob->getData().size() != to.size())
    return emitKind(loc, Kind::InvalidSize)
           << value.getType() << " takes " << to.size()
           << " bytes, but its resource has " << blob->getData().size();
  llvm::copy(blob->getData(), to.begin());
  return success();
}

static void storeElement(Attribute element, MutableArrayRef<char> to) {
  if (auto parts = dyn_cast<ArrayAttr>(element)) {
    storeElement(parts[0], to.take_front(to.size() / 2));
    storeElement(parts[1], to.take_back(to.size() / 2));
    return;
  }
  auto real = dyn_cast<FloatAttr>(element);
  APInt bits = real ? real.getValue().bitcastToAPInt()
                    : cast<IntegerAttr>(element).getValue();
  llvm::StoreIntToMemory(bits.zext(8 * to.size()),
                         reinterpret_cast<uint8_t *>(to.data()), to.size());
}

static LogicalResult packItem(const DataSegment::Item &item,
                              MutableArrayRef<char> segment) {
  size_t width = getStoredBytes(item.value.getElementType());
  MutableArrayRef<char> to =
      segment.slice(item.offset, width * item.value.getNumElements());
  if (to.empty())
    return success();
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(item.value))
    return copyResource(resource, to, item.loc);

  // Other widths are packed in an attribute more tightly than in memory.
  auto dense = dyn_cast<DenseIntOrFPElementsAttr>(item.value);
  if (dense && !dense.getElementType().isInteger(1) &&
      dense.getRawData().size() == to.size()) {
    llvm::copy(dense.getRawData(), to.begin());
    return success();
  }
  auto elements = item.value.tryGetValues<Attribute>();
  if (!elements)
    return emitKind(item.loc, Kind::Unsupported)
           << "the values of this " << item.value.getType()
           << " cannot be read";
  if (!item.value.isSplat()) {
    for (auto [index, element] : llvm::enumerate(*elements))
      storeElement(element, to.slice(index * width, width));
    return success();
  }
  storeElement(*elements->begin(), to.take_front(width));
  for (size_t done = width; done < to.size(); done *= 2)
    std::copy_n(to.data(), std::min(done, to.size() - done), &to[done]);
  return success();
}

FailureOr<runtime::Blob> memplan::packSegment(const DataSegment &segment) {
  if (!segment.items.empty() && segment.bytes > getHostMemoryBytes())
    return emitError(segment.items.back().loc)
           << "the model's " << formatSize(segment.bytes)
           << " of data do not fit this machine's "
           << formatSize(getHostMemoryBytes()) << " of memory";
  char *data = nullptr;
  auto bytes = runtime::Blob::allocate(segment.bytes, segment.alignment, data);
  for (const DataSegment::Item &item : segment.items)
    if (failed(packItem(item, {data, bytes.get().size()})))
      return failure();
  return bytes;
}
