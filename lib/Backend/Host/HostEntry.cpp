//===- HostEntry.cpp - The function that the runtime calls ----------------===//

#include "Backend/Host/HostLowering.h"
#include "Dialect/Diagnostics.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace memplan;

LogicalResult memplan::passFrame(ModuleOp module) {
  for (auto op : collectHostOps<func::ConstantOp>(module))
    return emitKind(op.getLoc(), Kind::Unsupported)
           << "a compiled model cannot call through a function's address";

  auto pointer = LLVM::LLVMPointerType::get(module.getContext());
  for (auto function : module.getOps<func::FuncOp>()) {
    if (function.isExternal())
      continue;
    if (failed(function.insertArgument(function.getNumArguments(), pointer, {},
                                       function.getLoc())))
      return failure();
    function.setPrivate();
    function->removeAttr(LLVM::LLVMDialect::getEmitCWrapperAttrName());
  }
  SymbolTable symbols(module);
  for (auto call : collectHostOps<func::CallOp>(module)) {
    if (symbols.lookup<func::FuncOp>(call.getCallee()).isExternal())
      continue;
    call.getOperandsMutable().append(
        call->getParentOfType<func::FuncOp>().getArguments().back());
    call.removeArgAttrsAttr();
  }
  return success();
}

static Value loadArgument(HostBuilder &builder, Type type, size_t index) {
  Value table = builder.loadFromFrame(offsetof(MemPlanHostFrame, arguments));
  auto loadMember = [&](size_t member) {
    return builder.load(builder.getPointerType(), table,
                        index * sizeof(MemPlanHostArgument) + member);
  };
  Value data = loadMember(offsetof(MemPlanHostArgument, data));
  auto buffer = dyn_cast<MemRefType>(type);
  if (!buffer)
    return createBridge(
        builder, builder.load(builder.getConverter().convertType(type), data),
        type);

  SmallVector<Value> sizes;
  for (int64_t dim = 0; dim < buffer.getRank(); ++dim)
    if (buffer.isDynamicDim(dim))
      sizes.push_back(
          builder.load(builder.getI64Type(),
                       loadMember(offsetof(MemPlanHostArgument, sizes)),
                       dim * sizeof(int64_t)));
  return builder.viewAs(buffer, data, sizes);
}

static Value getResultStorage(HostBuilder &builder, size_t index,
                              ValueRange sizes) {
  return builder.call(offsetof(MemPlanHostCalls, result),
                      {builder.getWord(index), builder.storeWords(sizes)},
                      builder.getPointerType());
}

/// Makes the allocation behind `result` use the caller's storage, where the
/// result is all of it and its sizes are known by then.
static bool allocateInResult(HostBuilder &builder, Value result, size_t index) {
  Value source = result;
  bool isReshaped = false;
  while (isa_and_present<memref::CastOp, memref::CollapseShapeOp,
                         memref::ExpandShapeOp>(source.getDefiningOp())) {
    isReshaped |= !source.getDefiningOp<memref::CastOp>();
    source = source.getDefiningOp()->getOperand(0);
  }
  auto alloc = source.getDefiningOp<memref::AllocOp>();
  if (!alloc || !alloc.getType().getLayout().isIdentity())
    return false;
  auto type = cast<MemRefType>(result.getType());
  if (isReshaped && !type.hasStaticShape())
    return false;

  builder.startAt(alloc);
  SmallVector<Value> dynamicSizes =
      llvm::map_to_vector(alloc.getDynamicSizes(),
                          [&](Value size) { return builder.toWord(size); });
  SmallVector<Value> sizes;
  Value *nextDynamic = dynamicSizes.begin();
  for (int64_t size : (isReshaped ? type : alloc.getType()).getShape())
    sizes.push_back(ShapedType::isStatic(size) ? builder.getWord(size)
                                               : *nextDynamic++);
  alloc.replaceAllUsesWith(builder.viewAs(
      alloc.getType(), getResultStorage(builder, index, sizes), dynamicSizes));
  alloc.erase();
  return true;
}

static void copyToResult(HostBuilder &builder, Value result, size_t index) {
  auto type = dyn_cast<MemRefType>(result.getType());
  if (!type) {
    Type stored = builder.getConverter().convertType(result.getType());
    int64_t bytes = getStoredBytes(result.getType());
    Value copy = builder.reserveWords(llvm::divideCeil(bytes, sizeof(int64_t)));
    LLVM::StoreOp::create(builder, createBridge(builder, result, stored), copy,
                          alignof(int64_t));
    builder.call(
        offsetof(MemPlanHostCalls, write),
        {getResultStorage(builder, index, {}), copy, builder.getWord(bytes)});
    return;
  }
  SmallVector<Value> sizes = builder.getSizes(result), dynamicSizes;
  for (int64_t dim = 0; dim < type.getRank(); ++dim)
    if (type.isDynamicDim(dim))
      dynamicSizes.push_back(sizes[dim]);
  Value storage =
      builder.viewAs(MemRefType::get(type.getShape(), type.getElementType()),
                     getResultStorage(builder, index, sizes), dynamicSizes);
  memref::CopyOp::create(builder, result, storage);
}

bool memplan::mayBeCalled(func::FuncOp function) {
  // A summary names its function too, but calls nothing.
  auto uses = SymbolTable::getSymbolUses(function, function->getParentOp());
  return !uses || llvm::any_of(*uses, [](const SymbolTable::SymbolUse &use) {
    return !isa<SummaryOp>(use.getUser());
  });
}

/// Leaves the builder in the new function, whose only argument is the frame.
static func::FuncOp createFunction(HostBuilder &builder, func::FuncOp before,
                                   const Twine &name) {
  builder.startAt(before);
  auto host = func::FuncOp::create(
      builder, name.str(),
      builder.getFunctionType(builder.getPointerType(), {}));
  builder.setInsertionPointToStart(host.addEntryBlock());
  builder.startAt(func::ReturnOp::create(builder));
  return host;
}

static func::FuncOp wrapEntry(HostBuilder &builder, func::FuncOp entry,
                              const runtime::Signature &signature,
                              const runtime::Artifact &artifact,
                              const Twine &name) {
  // With one block and no other caller, an allocation that is returned is made
  // exactly once in a run.
  bool runsOnce = entry.getBody().hasOneBlock() && !mayBeCalled(entry);
  SmallVector<size_t> copied;
  for (auto [index, result] : llvm::enumerate(signature.results))
    if (result.aliasedArgument < 0 &&
        !(runsOnce &&
          allocateInResult(builder,
                           entry.front().getTerminator()->getOperand(index),
                           index)))
      copied.push_back(index);

  func::FuncOp host = createFunction(builder, entry, name);
  initializeStorage(builder, entry->getParentOfType<ModuleOp>(), artifact);
  SmallVector<Value> arguments;
  for (auto [index, type] :
       llvm::enumerate(entry.getArgumentTypes().drop_back()))
    arguments.push_back(loadArgument(builder, type, index));
  arguments.push_back(builder.getFrame());
  auto call = func::CallOp::create(builder, entry, arguments);
  for (size_t index : copied)
    copyToResult(builder, call.getResult(index), index);
  // The runtime passes over an address that it did not allocate.
  auto found = entry->getParentOp()->walk(
      [](memref::AllocOp) { return WalkResult::interrupt(); });
  for (size_t index : copied)
    if (found.wasInterrupted() && isa<MemRefType>(call.getType(index)))
      memref::DeallocOp::create(builder, call.getResult(index));
  return host;
}

void memplan::createHostEntry(HostBuilder &builder,
                              ArrayRef<func::FuncOp> entries,
                              const runtime::Artifact &artifact) {
  StringRef name = runtime::kHostEntryName;
  SmallVector<func::FuncOp> hosts;
  for (auto [entry, signature] : llvm::zip(entries, artifact.entries))
    hosts.push_back(wrapEntry(
        builder, entry, signature, artifact,
        name + (entries.size() > 1 ? "_" + signature.name : std::string())));
  if (entries.size() <= 1)
    return;
  createFunction(builder, entries.front(), name);
  Value frame = builder.getFrame();
  Value wanted = builder.load(builder.getI64Type(), frame,
                              offsetof(MemPlanHostFrame, entry));
  for (auto [index, host] : llvm::enumerate(hosts)) {
    auto choice = scf::IfOp::create(
        builder, arith::CmpIOp::create(builder, arith::CmpIPredicate::eq,
                                       wanted, builder.getWord(index)));
    OpBuilder inside = choice.getThenBodyBuilder();
    func::CallOp::create(inside, host.getLoc(), host, frame);
  }
}
