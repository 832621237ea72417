//===- ShapedOps.cpp - What tensor and memref ops do ----------------------===//

#include "Compiler/Reference/Interpreter.h"
#include "memplan/Array.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace memplan::reference;

static LogicalResult emitOutOfBounds(Operation *op) {
  return emitError(op->getLoc())
         << "'" << op->getName() << "' reaches outside its operand";
}

/// The shape of `value`, whose dynamic sizes are `dynamic`.
static Indices getShape(Value value, ArrayRef<int64_t> dynamic = {}) {
  Indices sizes(cast<ShapedType>(value.getType()).getShape());
  for (int64_t &size : sizes)
    if (ShapedType::isDynamic(size))
      size = dynamic.consume_front();
  return sizes;
}

static FailureOr<Data> wrap(FailureOr<Shaped> shaped) {
  if (failed(shaped))
    return failure();
  return only(std::move(*shaped));
}

FailureOr<Shaped> Interpreter::create(Value result, ArrayRef<int64_t> sizes) {
  Format format = *Format::of(getElementTypeOrSelf(result));
  double bytes = format.bytes;
  for (int64_t size : sizes)
    bytes *= size < 0 ? INFINITY : size;
  if (!(bytes <= static_cast<double>(memplan::getHostMemoryBytes())))
    return emitError(result.getLoc(), "the reference has no room for this");
  return Shaped::create(format, sizes);
}

static FailureOr<Shaped> readElements(ElementsAttr value) {
  Format format = *Format::of(value.getElementType());
  if (value.isSplat()) {
    Shaped one = Shaped::create(format, {});
    one.set({}, toCell(value.getSplatValue<Attribute>()));
    one.sizes = Indices(value.getShapedType().getShape());
    one.strides.resize(one.sizes.size());
    return one;
  }
  Shaped shaped = Shaped::create(format, value.getShapedType().getShape());
  ArrayRef<char> raw;
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(value))
    raw = resource.getData();
  else if (auto dense = dyn_cast<DenseElementsAttr>(value);
           dense && format.bits > 1)
    raw = dense.getRawData();
  if (raw.size() == shaped.storage->size()) {
    llvm::copy(raw, shaped.getAddress());
    return shaped;
  }
  auto elements = value.tryGetValues<Attribute>();
  if (!elements)
    return failure();
  for (auto [index, element] : llvm::enumerate(*elements))
    format.store(shaped.getAddress() + index * format.bytes, 0,
                 toCell(element));
  return shaped;
}

Interpreter::Result Interpreter::readConstant(Operation *op, Attribute value) {
  if (isa<IntegerAttr, FloatAttr>(value))
    return only(toCell(value));
  auto elements = dyn_cast<ElementsAttr>(value);
  if (elements)
    if (FailureOr<Shaped> shaped = readElements(elements); succeeded(shaped))
      return wrap(shaped);
  return refuse(op);
}

FailureOr<Shaped> Interpreter::getGlobal(Operation *user, SymbolRefAttr name) {
  Operation *global = symbols.lookupNearestSymbolFrom(user, name);
  if (globals.contains(global))
    return globals[global];
  auto type =
      cast<ShapedType>(global->getAttrOfType<TypeAttr>("type").getValue());
  auto value = global->getAttrOfType<ElementsAttr>(
      isa<memref::GlobalOp>(global) ? "initial_value" : "value");
  if (!type.hasStaticShape())
    return refuse(user);
  FailureOr<Shaped> initial =
      value
          ? readElements(value)
          : Shaped::create(*Format::of(type.getElementType()), type.getShape());
  if (failed(initial))
    return refuse(user);
  return globals[global] = initial->clone();
}

/// Each element comes from the op's region, unless `inner`, moved by `low`,
/// has one there.
Interpreter::Result Interpreter::generate(Operation *op,
                                          ArrayRef<int64_t> sizes,
                                          const Shaped *inner,
                                          ArrayRef<int64_t> low) {
  FailureOr<Shaped> result = create(op->getResult(0), sizes);
  auto fill = [&](ArrayRef<int64_t> indices) {
    Indices moved(indices);
    for (auto [index, offset] : llvm::zip(moved, low))
      index -= offset;
    if (inner && inner->contains(moved)) {
      result->set(indices, inner->get(moved));
      return success();
    }
    Data arguments;
    for (int64_t index : indices)
      arguments.emplace_back(Cell{index});
    Result element = runRegion(op->getRegion(0), std::move(arguments));
    if (succeeded(element))
      result->set(indices, element->front().scalar);
    return LogicalResult(element);
  };
  if (failed(result) || failed(forEachIndex(sizes, fill)))
    return failure();
  return wrap(result);
}

static FailureOr<Data> concatenate(tensor::ConcatOp op, const Data &parts) {
  Indices sizes = parts.front().sizes;
  uint64_t dim = op.getDim();
  for (const Datum &part : llvm::drop_begin(parts))
    sizes[dim] += part.sizes[dim];
  Shaped result = Shaped::create(parts.front().format, sizes), place = result;
  for (const Datum &part : parts) {
    place.sizes[dim] = part.sizes[dim];
    if (place.sizes != part.sizes)
      return emitOutOfBounds(op);
    place.assign(part);
    place.offset += part.sizes[dim] * place.strides[dim];
  }
  return only(result);
}

Interpreter::Attempt Interpreter::runCreation(Operation *op) {
  if (Attribute value; matchPattern(op, m_Constant(&value)))
    return readConstant(op, value);
  auto createWith = [&](ValueRange dynamic) {
    return create(op->getResult(0),
                  getShape(op->getResult(0), getIndices(dynamic)));
  };
  return TypeSwitch<Operation *, Attempt>(op)
      .Case<tensor::EmptyOp, memref::AllocOp, memref::AllocaOp>(
          [&](auto made) { return wrap(createWith(made.getDynamicSizes())); })
      .Case([&](bufferization::AllocTensorOp made) {
        return made.getCopy() ? only(get(made.getCopy()))
                              : wrap(createWith(made.getDynamicSizes()));
      })
      .Case([&](tensor::SplatOp splat) {
        Shaped one =
            Shaped::create(*Format::of(splat.getInput().getType()), {});
        one.set({}, get(splat.getInput()).scalar);
        one.sizes = getShape(splat, getIndices(splat.getDynamicSizes()));
        one.strides.resize(one.sizes.size());
        return only(one);
      })
      .Case([&](tensor::FromElementsOp) {
        Shaped result = *createWith({});
        for (auto [index, element] : llvm::enumerate(get(op->getOperands())))
          result.format.store(result.getAddress() + index * result.format.bytes,
                              0, element.scalar);
        return only(result);
      })
      .Case([&](tensor::GenerateOp made) {
        return generate(op, getShape(made, getIndices(op->getOperands())),
                        nullptr, {});
      })
      .Case([&](tensor::PadOp pad) {
        Shaped source = get(pad.getSource());
        Indices low = getIndices(pad.getMixedLowPad());
        Indices sizes = getIndices(pad.getMixedHighPad());
        for (auto [size, before, own] : llvm::zip(sizes, low, source.sizes))
          size += before + own;
        return generate(op, sizes, &source, low);
      })
      .Case([&](tensor::ConcatOp concat) {
        return concatenate(concat, get(op->getOperands()));
      })
      .Case<bufferization::ToTensorOp, bufferization::ToBufferOp,
            bufferization::CloneOp>(
          [&](auto) { return only(get(op->getOperand(0)).clone()); })
      .Case([&](memref::GetGlobalOp global) {
        return wrap(getGlobal(op, global.getNameAttr()));
      })
      .Case<ml_program::GlobalLoadOp, ml_program::GlobalLoadConstOp>(
          [&](auto load) { return wrap(getGlobal(op, load.getGlobal())); })
      .Case([&](ml_program::GlobalStoreOp store) {
        globals[symbols.lookupNearestSymbolFrom(op, store.getGlobal())] =
            get(store.getValue());
        return Data();
      })
      .Default(std::nullopt);
}

/// The part of `whole` that `op` names, without the dimensions that `partType`
/// leaves out. Those have one element, so it does not matter which they are.
FailureOr<Shaped> Interpreter::slice(OffsetSizeAndStrideOpInterface op,
                                     Shaped whole, ShapedType partType) {
  Shaped part = whole;
  part.sizes = part.strides = {};
  ArrayRef<int64_t> kept = partType.getShape();
  Indices sizes = getIndices(op.getMixedSizes());
  for (auto [first, size, step, stated, extent, stride] :
       llvm::zip(getIndices(op.getMixedOffsets()), sizes,
                 getIndices(op.getMixedStrides()), op.getStaticSizes(),
                 whole.sizes, whole.strides)) {
    int64_t last = first + (size - 1) * step;
    if (size < 0 || (size > 0 && (std::min(first, last) < 0 ||
                                  std::max(first, last) >= extent)))
      return emitOutOfBounds(op);
    part.offset += first * stride;
    if (kept.empty() || kept.front() != stated)
      continue;
    kept.consume_front();
    part.sizes.push_back(size);
    part.strides.push_back(step * stride);
  }
  return part;
}

Interpreter::Result Interpreter::insertSlice(OffsetSizeAndStrideOpInterface op,
                                             Shaped whole) {
  Value source = op->getOperand(0);
  FailureOr<Shaped> place =
      slice(op, whole, cast<ShapedType>(source.getType()));
  if (failed(place))
    return failure();
  if (place->sizes != get(source).sizes)
    return emitOutOfBounds(op);
  place->assign(get(source));
  return only(std::move(whole));
}

static FailureOr<Data> reshapeDensely(Operation *op, Shaped source,
                                      ArrayRef<int64_t> sizes) {
  if (llvm::product_of(sizes) != source.countElements())
    return op->emitOpError("changes the number of elements");
  Shaped dense = source;
  dense.reshape(source.sizes);
  if (dense.strides != source.strides &&
      isa<TensorType>(op->getOperand(0).getType()))
    source = source.clone();
  source.reshape(sizes);
  return only(source);
}

static Shaped collapseView(Shaped source,
                           ArrayRef<ReassociationIndices> groups) {
  Shaped result = source;
  result.reshape(Indices(groups.size(), 1));
  for (auto [dim, group] : llvm::enumerate(groups))
    for (int64_t part : group) {
      result.sizes[dim] *= source.sizes[part];
      if (source.sizes[part] != 1)
        result.strides[dim] = source.strides[part];
    }
  return result;
}

static Shaped expandView(Shaped source, ArrayRef<ReassociationIndices> groups,
                         ArrayRef<int64_t> sizes) {
  Shaped result = source;
  result.reshape(sizes);
  for (auto [group, stride] : llvm::zip(groups, source.strides))
    for (int64_t part : llvm::reverse(group))
      result.strides[part] = std::exchange(stride, stride * sizes[part]);
  return result;
}

Interpreter::Attempt Interpreter::runView(Operation *op) {
  Shaped source = op->getNumOperands() ? get(op->getOperand(0)) : Datum();
  auto checked = [&] {
    return source.isInBounds() ? Result(only(source))
                               : Result(emitOutOfBounds(op));
  };
  return TypeSwitch<Operation *, Attempt>(op)
      .Case<tensor::CastOp, memref::CastOp, memref::MemorySpaceCastOp,
            memref::AssumeAlignmentOp>([&](auto) -> Result {
        if (failed(verifyCompatibleShape(
                source.sizes,
                cast<ShapedType>(op->getResultTypes()[0]).getShape())))
          return op->emitOpError("states a shape that its operand has not");
        return only(source);
      })
      .Case<tensor::ExtractSliceOp, memref::SubViewOp>(
          [&](auto view) { return wrap(slice(view, source, view.getType())); })
      .Case([&](tensor::CollapseShapeOp view) {
        return reshapeDensely(
            op, source,
            collapseView(source, view.getReassociationIndices()).sizes);
      })
      .Case([&](tensor::ExpandShapeOp view) {
        return reshapeDensely(op, source,
                              getIndices(view.getMixedOutputShape()));
      })
      .Case<tensor::ReshapeOp, memref::ReshapeOp>([&](auto view) {
        Shaped shape = get(view.getShape());
        Indices sizes;
        for (int64_t dim = 0; dim < shape.sizes.front(); ++dim)
          sizes.push_back(shape.get(dim).integer);
        return reshapeDensely(op, source, sizes);
      })
      .Case([&](memref::CollapseShapeOp view) {
        return only(collapseView(source, view.getReassociationIndices()));
      })
      .Case([&](memref::ExpandShapeOp view) {
        source = expandView(source, view.getReassociationIndices(),
                            getIndices(view.getMixedOutputShape()));
        return checked();
      })
      .Case([&](memref::TransposeOp view) {
        source.sizes = Indices(view.getPermutation().compose(source.sizes));
        source.strides = Indices(view.getPermutation().compose(source.strides));
        return only(source);
      })
      .Case([&](memref::ViewOp view) {
        source.format = *Format::of(view.getType().getElementType());
        source.offset += get(view.getByteShift()).scalar.integer;
        source.reshape(getShape(view, getIndices(view.getSizes())));
        return checked();
      })
      .Default(std::nullopt);
}

Interpreter::Attempt Interpreter::runAccess(Operation *op) {
  auto store = [&](Shaped target, ValueRange at) -> Result {
    Indices indices = getIndices(at);
    if (!target.contains(indices))
      return emitOutOfBounds(op);
    target.set(indices, get(op->getOperand(0)).scalar);
    return only(std::move(target));
  };
  return TypeSwitch<Operation *, Attempt>(op)
      .Case<tensor::ExtractOp, memref::LoadOp>([&](auto load) -> Result {
        Indices indices = getIndices(load.getIndices());
        const Datum &source = get(op->getOperand(0));
        if (!source.contains(indices))
          return emitOutOfBounds(op);
        return only(source.get(indices));
      })
      .Case([&](memref::StoreOp write) {
        return store(get(write.getMemref()), write.getIndices());
      })
      .Case([&](tensor::InsertOp insert) {
        return store(take(insert.getDestMutable()), insert.getIndices());
      })
      .Case([&](tensor::InsertSliceOp insert) {
        return insertSlice(insert, take(insert.getDestMutable()));
      })
      .Case<tensor::DimOp, memref::DimOp>([&](auto size) -> Result {
        uint64_t dim = get(size.getIndex()).scalar.integer;
        const Indices &sizes = get(size.getSource()).sizes;
        if (dim >= sizes.size())
          return emitOutOfBounds(op);
        return only(Cell{sizes[dim]});
      })
      .Case<memref::CopyOp, bufferization::MaterializeInDestinationOp>(
          [&](auto) -> Result {
            Data both = get(op->getOperands());
            if (both[0].sizes != both[1].sizes)
              return emitOutOfBounds(op);
            if (op->getNumResults() == 0)
              both[1].assign(both[0]);
            return only(both[0]);
          })
      .Case([](memref::DeallocOp) { return Data(); })
      .Default(std::nullopt);
}
