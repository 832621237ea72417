//===- PoolImage.cpp - The bytes of a pool's constants --------------------===//

#include "Backend/MemRef/PoolImage.h"

#include "Dialect/Diagnostics.h"
#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace memplan;

static constexpr int64_t kMaxImageBytes = int64_t(1) << 32;

ElementsAttr memplan::getStorageValue(Operation *storage) {
  if (auto constant = dyn_cast<ConstantOp>(storage))
    return constant.getValueAttr();
  return cast<AppendedOp>(storage).getValueAttr();
}

static LogicalResult copyValue(ElementsAttr value,
                               MutableArrayRef<char> bytes) {
  if (bytes.empty())
    return success();
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(value)) {
    ArrayRef<char> data = resource.getData();
    if (data.size() != bytes.size())
      return failure();
    llvm::copy(data, bytes.begin());
    return success();
  }

  auto dense = dyn_cast<DenseIntOrFPElementsAttr>(value);
  if (!dense)
    return failure();
  size_t stride = bytes.size() / dense.getNumElements();
  if (dense.getElementType().isInteger(1)) {
    llvm::copy(dense.getValues<bool>(), bytes.begin());
    return success();
  }
  // An attribute does not pad its elements, as memory may.
  ArrayRef<char> data = dense.getRawData();
  size_t width = data.size() / (dense.isSplat() ? 1 : dense.getNumElements());
  if (width > stride ||
      (width != stride && isa<ComplexType>(dense.getElementType())))
    return failure();
  for (int64_t index = 0; index < dense.getNumElements(); ++index)
    llvm::copy(data.slice(dense.isSplat() ? 0 : index * width, width),
               bytes.begin() + index * stride);
  return success();
}

FailureOr<DenseElementsAttr>
memplan::buildPoolImage(ArrayRef<Operation *> storage, int64_t begin,
                        int64_t end) {
  if (end - begin > kMaxImageBytes)
    return emitRefusal(storage.front()->getLoc(), Kind::Unsupported)
           << "this pool's constants span " << end - begin
           << " bytes, and at most " << kMaxImageBytes << " can be written out";
  std::vector<char> image(end - begin);
  for (Operation *op : storage) {
    auto placed = cast<PlaceableOpInterface>(op);
    ElementsAttr value = getStorageValue(op);
    auto bytes = MutableArrayRef(image).slice(
        *placed.getOffset() - begin, placed.getRequest().size.valueOr(0));
    if (value && failed(copyValue(value, bytes)))
      return emitRefusal(op->getLoc(), Kind::Unsupported)
             << describeBuffer(op)
             << " has a value that is elided or not dense";
  }
  auto type = RankedTensorType::get(
      {end - begin}, IntegerType::get(storage.front()->getContext(), 8));
  return DenseElementsAttr::getFromRawBuffer(type, image);
}
