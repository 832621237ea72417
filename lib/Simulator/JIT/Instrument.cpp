//===- Instrument.cpp - Ties a kernel to the engine -----------------------===//

#include "Simulator/JIT/Translate.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/LowerAtomic.h"

using namespace llvm;
using namespace memplan::sim;

namespace {
class Instrumenter {
public:
  explicit Instrumenter(Translation &kernel);

  /// Must come first: the other steps split blocks.
  void countTrips(ArrayRef<Instruction *> traced);
  void checkSite(const SiteUses &uses);
  void callService(CallInst &call, unsigned index);
  void finish();

private:
  Value *getMoment(Loop *loop, DenseMap<Loop *, Value *> &known);
  Value *loadField(size_t offset, Type *type = nullptr);
  Value *callEngine(size_t offset, Type *result, ArrayRef<Value *> arguments);
  /// Starts a cold block that runs if `condition` holds, and then returns.
  void beginExitIf(Value *condition, Instruction *before);
  void exitUnless(Value *proceeds);
  Value *checkWindow(const SiteUses &uses, Value *address, Instruction *first);
  void trace(size_t trace, uint16_t site, Value *address, Value *moment);

  Translation &kernel;
  IRBuilder<> builder;
  Type *i64;
  Value *thread, *windows, *shared, *slots;
  DenseMap<Instruction *, Value *> moments;
  SmallVector<BasicBlock *> loopHeaders;
};
} // namespace

Instrumenter::Instrumenter(Translation &kernel)
    : kernel(kernel), builder(kernel.function->front().getTerminator()),
      i64(builder.getInt64Ty()) {
  slots = builder.CreateAlloca(ArrayType::get(i64, kSlots));
  thread = loadField(offsetof(Frame, thread), builder.getInt32Ty());
  windows = loadField(offsetof(Frame, windows));
  shared = loadField(offsetof(Frame, shared), i64);
}

Value *Instrumenter::loadField(size_t offset, Type *type) {
  return builder.CreateLoad(type ? type : builder.getPtrTy(),
                            getFrameField(builder, offset));
}

Value *Instrumenter::callEngine(size_t offset, Type *result,
                                ArrayRef<Value *> arguments) {
  SmallVector<Value *> all{kernel.function->getArg(0)};
  append_range(all, arguments);
  auto types = map_to_vector(all, [](Value *one) { return one->getType(); });
  return builder.CreateCall(FunctionType::get(result, types, false),
                            loadField(offset), all);
}

void Instrumenter::beginExitIf(Value *condition, Instruction *before) {
  Instruction *end = SplitBlockAndInsertIfThen(
      condition, before->getIterator(), /*Unreachable=*/true,
      MDBuilder(builder.getContext()).createUnlikelyBranchWeights());
  builder.SetInsertPoint(end);
  Instruction *exit = builder.CreateRetVoid();
  end->eraseFromParent();
  builder.SetInsertPoint(exit);
}

void Instrumenter::exitUnless(Value *proceeds) {
  Instruction *next = &*builder.GetInsertPoint();
  beginExitIf(builder.CreateIsNull(proceeds), next);
  builder.SetInsertPoint(next);
}

/// A loop's moment starts at a multiple of its parent's, and counts its trips.
Value *Instrumenter::getMoment(Loop *loop, DenseMap<Loop *, Value *> &known) {
  if (!loop)
    return builder.getInt32(0);
  if (Value *moment = known.lookup(loop))
    return moment;
  Value *outer = getMoment(loop->getParentLoop(), known);
  BasicBlock *header = loop->getHeader();
  builder.SetInsertPoint(header, header->begin());
  PHINode *moment = builder.CreatePHI(builder.getInt32Ty(), 2);
  SmallDenseMap<BasicBlock *, Value *> incoming;
  for (BasicBlock *from : predecessors(header)) {
    builder.SetInsertPoint(from->getTerminator());
    Value *&value = incoming[from];
    if (!value)
      value = loop->contains(from)
                  ? builder.CreateAdd(moment, builder.getInt32(1))
                  : builder.CreateMul(outer, builder.getInt32(0x9e3779b1));
    moment->addIncoming(value, from);
  }
  return known[loop] = moment;
}

void Instrumenter::countTrips(ArrayRef<Instruction *> traced) {
  DominatorTree dominators(*kernel.function);
  LoopInfo loops(dominators);
  DenseMap<Loop *, Value *> known;
  for (Instruction *op : traced)
    moments[op] = getMoment(loops.getLoopFor(op->getParent()), known);
  // Every cycle has a back edge, irreducible ones too.
  SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> backEdges;
  FindFunctionBackedges(*kernel.function, backEdges);
  for (auto [from, to] : backEdges)
    if (!is_contained(loopHeaders, to))
      loopHeaders.push_back(const_cast<BasicBlock *>(to));
}

void Instrumenter::trace(size_t trace, uint16_t site, Value *address,
                         Value *moment) {
  Value *field = getFrameField(builder, trace + offsetof(Trace, cursor));
  Value *record = builder.CreateLoad(builder.getPtrTy(), field);
  auto at = [&](size_t offset) {
    return builder.CreatePtrAdd(record, builder.getInt64(offset));
  };
  static_assert(offsetof(Record, site) == offsetof(Record, thread) + 2 &&
                std::endian::native == std::endian::little);
  builder.CreateStore(address, record);
  builder.CreateStore(builder.CreateOr(thread, uint32_t{site} << 16),
                      at(offsetof(Record, thread)));
  builder.CreateStore(moment, at(offsetof(Record, moment)));
  builder.CreateStore(at(sizeof(Record)), field);
}

/// Gives the site's host address.
Value *Instrumenter::checkWindow(const SiteUses &uses, Value *address,
                                 Instruction *first) {
  const Site &site = kernel.code.sites[uses.site];
  auto loadWindow = [&](size_t field) {
    Value *offset = builder.getInt64(uses.site * sizeof(Window) + field);
    return builder.CreateLoad(i64, builder.CreatePtrAdd(windows, offset));
  };
  Value *begin = uses.array ? builder.CreatePtrToInt(uses.array, i64)
                            : loadWindow(offsetof(Window, begin));
  Value *offset = builder.CreateSub(address, begin);
  Value *fails =
      builder.CreateICmpUGE(offset, loadWindow(offsetof(Window, limit)));
  const Access &access = site.accesses.front();
  if (access.alignment > 1) {
    Value *excess = builder.CreateAnd(address, access.alignment - 1);
    Value *wanted = builder.getInt64(-access.offset & (access.alignment - 1));
    fails = builder.CreateOr(fails, builder.CreateICmpNE(excess, wanted));
  }
  beginExitIf(fails, first);
  callEngine(offsetof(Frame, reject), builder.getVoidTy(),
             {builder.getInt32(uses.site), uses.array ? offset : address});

  builder.SetInsertPoint(first);
  if (site.origin.space == Space::Global)
    trace(offsetof(Frame, globalTrace), uses.site, address, moments[first]);
  if (site.origin.space != Space::Shared)
    return address;
  trace(offsetof(Frame, sharedTrace), uses.site, address, moments[first]);
  return builder.CreateAdd(shared, address);
}

void Instrumenter::checkSite(const SiteUses &uses) {
  const Site &site = kernel.code.sites[uses.site];
  auto *first = cast<Instruction>(uses.pointers.front()->getUser());
  builder.SetInsertPoint(first);
  Value *address = builder.CreatePtrToInt(uses.pointers.front()->get(), i64);
  if (int64_t offset = site.accesses.front().offset)
    address = builder.CreateSub(address, builder.getInt64(offset));
  if (site.origin.kind != Origin::Unknown ||
      site.origin.space == Space::Shared) {
    address = checkWindow(uses, address, first);
  } else {
    address =
        callEngine(offsetof(Frame, resolve), i64,
                   {builder.getInt32(uses.site), moments[first], address});
    exitUnless(address);
  }
  Value *base = builder.CreateIntToPtr(address, builder.getPtrTy());
  for (auto [pointer, access] : zip(uses.pointers, site.accesses)) {
    builder.SetInsertPoint(cast<Instruction>(pointer->getUser()));
    Value *host = builder.CreatePtrAdd(base, builder.getInt64(access.offset));
    if (isa<MemIntrinsic>(pointer->getUser()))
      host = builder.CreateAddrSpaceCast(host, pointer->get()->getType());
    pointer->set(host);
  }
}

void Instrumenter::callService(CallInst &call, unsigned index) {
  builder.SetInsertPoint(&call);
  auto getSlot = [&](unsigned slot) {
    return builder.CreateConstGEP1_32(i64, slots, slot);
  };
  auto getBitsType = [&](Type *type) {
    return builder.getIntNTy(call.getDataLayout().getTypeSizeInBits(type));
  };
  for (auto [slot, operand] : enumerate(call.args())) {
    Value *bits = builder.CreateBitOrPointerCast(
        operand, getBitsType(operand->getType()));
    builder.CreateStore(builder.CreateZExtOrTrunc(bits, i64), getSlot(slot));
  }
  Value *proceeds =
      callEngine(offsetof(Frame, serve), builder.getInt8Ty(),
                 {builder.getInt32(index), moments[&call], slots});
  // A thread that waits is not resumed after a fault.
  if (!mayWait(kernel.code.services[index].opcode))
    exitUnless(proceeds);

  auto loadResult = [&](unsigned slot, Type *type) {
    Value *bits = builder.CreateLoad(i64, getSlot(slot));
    return builder.CreateBitCast(builder.CreateTrunc(bits, getBitsType(type)),
                                 type);
  };
  if (auto *tuple = dyn_cast<StructType>(call.getType())) {
    Value *result = PoisonValue::get(tuple);
    for (auto [slot, type] : enumerate(tuple->elements()))
      result = builder.CreateInsertValue(result, loadResult(slot, type), slot);
    call.replaceAllUsesWith(result);
  } else if (!call.getType()->isVoidTy()) {
    call.replaceAllUsesWith(loadResult(0, call.getType()));
  }
  call.eraseFromParent();
}

/// Threads do not preempt each other, so an atomic is a load and a store. The
/// check has dealt with alignment, and the host must not rely on it.
static void makeAccessesPlain(Function &function) {
  for (Instruction *op : collectAll<Instruction>(function)) {
    if (auto *update = dyn_cast<AtomicRMWInst>(op))
      lowerAtomicRMWInst(update);
    else if (auto *exchange = dyn_cast<AtomicCmpXchgInst>(op))
      lowerAtomicCmpXchgInst(exchange);
    else if (isa<FenceInst, NoAliasScopeDeclInst, LifetimeIntrinsic>(op))
      op->eraseFromParent();
  }
  auto makePlain = [](auto *access) {
    access->setAtomic(AtomicOrdering::NotAtomic);
    access->setAlignment(Align());
    access->dropUnknownNonDebugMetadata();
  };
  for_each(collectAll<LoadInst>(function), makePlain);
  for_each(collectAll<StoreInst>(function), makePlain);
}

void Instrumenter::finish() {
  for (BasicBlock *header : loopHeaders) {
    builder.SetInsertPoint(header, header->getFirstInsertionPt());
    auto isFull = [&](size_t trace) {
      Value *cursor = loadField(trace + offsetof(Trace, cursor));
      return builder.CreateICmpUGE(cursor,
                                   loadField(trace + offsetof(Trace, limit)));
    };
    Value *full = isFull(offsetof(Frame, sharedTrace));
    full = builder.CreateOr(full, isFull(offsetof(Frame, globalTrace)));
    builder.SetInsertPoint(SplitBlockAndInsertIfThen(
        full, builder.GetInsertPoint(), false,
        MDBuilder(builder.getContext()).createUnlikelyBranchWeights()));
    exitUnless(callEngine(offsetof(Frame, flush), builder.getInt8Ty(), {}));
  }
  makeAccessesPlain(*kernel.function);
  for (GlobalVariable &variable :
       make_early_inc_range(kernel.module->globals())) {
    variable.replaceAllUsesWith(ConstantExpr::getIntToPtr(
        builder.getInt64(kernel.origins[&variable].span.begin),
        variable.getType()));
    variable.eraseFromParent();
  }
  StripDebugInfo(*kernel.module);
}

/// On the host, `unreachable` would run into whatever follows.
static void trapWhereUnreachable(Function &function) {
  for (UnreachableInst *end : collectAll<UnreachableInst>(function)) {
    IRBuilder<> builder(end);
    builder.CreateIntrinsic(Intrinsic::trap, {});
    builder.CreateRetVoid();
    end->eraseFromParent();
  }
}

Error memplan::sim::instrument(Translation &kernel, ArrayRef<SiteUses> sites) {
  trapWhereUnreachable(*kernel.function);
  SmallVector<CallInst *> served;
  for (CallInst *call : collectAll<CallInst>(*kernel.function)) {
    if (isPortable(*call))
      continue;
    if (isIgnored(*call)) {
      call->eraseFromParent();
      continue;
    }
    std::optional<Service> service = findService(kernel, *call);
    if (!service && !isa<Function>(call->getCalledOperand()))
      return createStringError("an indirect call");
    if (!service)
      return createStringError("a call of '" +
                               call->getCalledOperand()->getName() + "'");
    kernel.code.services.push_back(std::move(*service));
    served.push_back(call);
  }
  if (kernel.code.sites.size() > kMaxSites)
    return createStringError(concat(kernel.code.sites.size(),
                                    " separate accesses, above the limit of ",
                                    kMaxSites));

  SmallVector<Instruction *> traced(served.begin(), served.end());
  for (const SiteUses &uses : sites)
    traced.push_back(cast<Instruction>(uses.pointers.front()->getUser()));
  Instrumenter instrumenter(kernel);
  instrumenter.countTrips(traced);
  for (const SiteUses &uses : sites)
    instrumenter.checkSite(uses);
  for (auto [index, call] : enumerate(served))
    instrumenter.callService(*call, index);
  instrumenter.finish();
  // Quick code may give every value a stack slot, or two.
  for (Instruction *op : collectAll<Instruction>(*kernel.function))
    if (op->getType()->isSized())
      kernel.code.stackBytes +=
          2 * alignTo(op->getDataLayout().getTypeAllocSize(op->getType()), 8);
  return Error::success();
}
