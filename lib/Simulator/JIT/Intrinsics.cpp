//===- Intrinsics.cpp - Which service carries out an intrinsic ------------===//

#include "Simulator/JIT/Translate.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace memplan::sim;

bool memplan::sim::isPortable(const CallInst &call) {
  if (call.hasFnAttr(kHostFunction))
    return true;
  if (auto *block = dyn_cast<MemIntrinsic>(&call))
    return isa<ConstantInt>(block->getLength());
  auto *intrinsic = dyn_cast<IntrinsicInst>(&call);
  return intrinsic && !call.getCalledFunction()->isTargetIntrinsic() &&
         (call.doesNotAccessMemory() || intrinsic->isAssumeLikeIntrinsic());
}

namespace {
/// The intrinsics whose names start with `prefix`. The first match wins.
struct Form {
  StringLiteral prefix;
  Opcode opcode;
  Variant variant = Variant::None;
  unsigned count = 0;
};
} // namespace

// clang-format off
static constexpr Form kForms[] = {
  {"barrier.cta.sync.aligned.all",     Opcode::Barrier},
  {"barrier.cta.sync.all",             Opcode::Barrier},
  {"barrier.cta.red.and.aligned.all",  Opcode::Barrier, Variant::And},
  {"barrier.cta.red.or.aligned.all",   Opcode::Barrier, Variant::Or},
  {"barrier.cta.red.popc.aligned.all", Opcode::Barrier, Variant::Count},
  {"barrier.cta.sync.aligned.count",   Opcode::NamedBarrier},
  {"barrier.cta.sync.count",           Opcode::NamedBarrier},
  {"barrier.cta.arrive",               Opcode::ArriveAtBarrier},
  {"bar.warp.sync",                    Opcode::WarpSync},
  {"shfl.sync.up",                     Opcode::Shuffle, Variant::Up},
  {"shfl.sync.down",                   Opcode::Shuffle, Variant::Down},
  {"shfl.sync.bfly",                   Opcode::Shuffle, Variant::Butterfly},
  {"shfl.sync.idx",                    Opcode::Shuffle, Variant::Index},
  {"vote.all.sync",                    Opcode::Vote, Variant::And},
  {"vote.any.sync",                    Opcode::Vote, Variant::Or},
  {"vote.uni.sync",                    Opcode::Vote, Variant::Uniform},
  {"vote.ballot.sync",                 Opcode::Vote, Variant::Ballot},
  {"redux.sync.add",                   Opcode::Reduce, Variant::Add},
  {"redux.sync.and",                   Opcode::Reduce, Variant::And},
  {"redux.sync.or",                    Opcode::Reduce, Variant::Or},
  {"redux.sync.xor",                   Opcode::Reduce, Variant::Xor},
  {"redux.sync.min",                   Opcode::Reduce, Variant::Min},
  {"redux.sync.max",                   Opcode::Reduce, Variant::Max},
  {"redux.sync.umin",                  Opcode::Reduce, Variant::UMin},
  {"redux.sync.umax",                  Opcode::Reduce, Variant::UMax},
  {"match.any.sync",                   Opcode::Match, Variant::Or},
  {"match.all.sync",                   Opcode::Match, Variant::And},
  {"elect.sync",                       Opcode::Elect},

  {"ldmatrix.sync.aligned.m8n8.x1.b16",       Opcode::LoadMatrix, Variant::None, 1},
  {"ldmatrix.sync.aligned.m8n8.x2.b16",       Opcode::LoadMatrix, Variant::None, 2},
  {"ldmatrix.sync.aligned.m8n8.x4.b16",       Opcode::LoadMatrix, Variant::None, 4},
  {"ldmatrix.sync.aligned.m8n8.x1.trans.b16", Opcode::LoadMatrix, Variant::Transposed, 1},
  {"ldmatrix.sync.aligned.m8n8.x2.trans.b16", Opcode::LoadMatrix, Variant::Transposed, 2},
  {"ldmatrix.sync.aligned.m8n8.x4.trans.b16", Opcode::LoadMatrix, Variant::Transposed, 4},
  {"stmatrix.sync.aligned.m8n8.x",            Opcode::StoreMatrix},
  {"wgmma.mma.async.sync.aligned.m64n",       Opcode::WarpgroupProduct},
  {"wgmma.fence",                             Opcode::WarpgroupFence},
  {"wgmma.commit",                            Opcode::WarpgroupCommit},
  {"wgmma.wait",                              Opcode::WarpgroupWait},
  {"mma.m16n8k8.row.col.f32.f32",  Opcode::MultiplyMatrices, Variant::F16, 8},
  {"mma.m16n8k16.row.col.f32.f32", Opcode::MultiplyMatrices, Variant::F16, 16},
  {"mma.m16n8k8.row.col.f16.f16",  Opcode::MultiplyMatrices, Variant::F16InF16, 8},
  {"mma.m16n8k16.row.col.f16.f16", Opcode::MultiplyMatrices, Variant::F16InF16, 16},
  {"mma.m16n8k8.row.col.bf16",     Opcode::MultiplyMatrices, Variant::BF16, 8},
  {"mma.m16n8k16.row.col.bf16",    Opcode::MultiplyMatrices, Variant::BF16, 16},
  {"mma.m16n8k4.row.col.tf32",     Opcode::MultiplyMatrices, Variant::TF32, 4},
  {"mma.m16n8k8.row.col.tf32",     Opcode::MultiplyMatrices, Variant::TF32, 8},

  {"mbarrier.init",             Opcode::MBarrierInit},
  {"mbarrier.arrive.expect.tx", Opcode::MBarrierArrive, Variant::Expecting},
  {"mbarrier.arrive",           Opcode::MBarrierArrive},
  {"mbarrier.expect.tx",        Opcode::MBarrierExpect},
  {"mbarrier.wait.parity",      Opcode::MBarrierWait, Variant::BlockOnParity},
  {"mbarrier.test.wait.parity", Opcode::MBarrierWait, Variant::TestParity},
  {"mbarrier.try.wait.parity",  Opcode::MBarrierWait, Variant::TestParity},
  {"mbarrier.test.wait",        Opcode::MBarrierWait, Variant::TestState},
  {"mbarrier.try.wait",         Opcode::MBarrierWait, Variant::TestState},

  {"cp.async.ca.shared.global.4",        Opcode::Copy, Variant::None, 4},
  {"cp.async.ca.shared.global.8",        Opcode::Copy, Variant::None, 8},
  {"cp.async.ca.shared.global.16",       Opcode::Copy, Variant::None, 16},
  {"cp.async.cg.shared.global.16",       Opcode::Copy, Variant::None, 16},
  {"cp.async.commit.group",              Opcode::CommitCopies},
  {"cp.async.wait.group",                Opcode::WaitCopies},
  {"cp.async.wait.all",                  Opcode::WaitCopies, Variant::All},
  {"fence.proxy.async",                  Opcode::ProxyFence},
  {"cp.async.bulk.commit.group",         Opcode::CommitCopies, Variant::Bulk},
  {"cp.async.bulk.wait.group",           Opcode::WaitCopies, Variant::Bulk},
  {"cp.async.bulk.tensor.g2s.tile.",     Opcode::TensorLoad},
  {"cp.async.bulk.tensor.g2s.cta.tile.", Opcode::TensorLoad},
  {"cp.async.bulk.tensor.s2g.tile.",     Opcode::TensorStore},

  {"tex.unified.1d.v4f32.f32", Opcode::Sample, Variant::None, 1},
  {"tex.unified.2d.v4f32.f32", Opcode::Sample, Variant::None, 2},
  {"tex.unified.1d.v4f32.s32", Opcode::Sample, Variant::IntegerCoordinates, 1},
  {"tex.unified.2d.v4f32.s32", Opcode::Sample, Variant::IntegerCoordinates, 2},
  {"vprintf",                  Opcode::Print},
  {"__assertfail",             Opcode::Assert},
  {"llvm.trap",                Opcode::Trap},
  {"trap",                     Opcode::Trap},
};
// clang-format on

/// Fills in what the name's prefix does not say. False for an unknown form.
static bool completeService(Service &service, StringRef suffix,
                            Translation &kernel, CallInst &call) {
  auto addSite = [&](unsigned operand, uint32_t bytes, uint32_t alignment,
                     AccessKind kind) {
    if (operand >= call.arg_size())
      return false;
    service.sites.push_back(addServiceSite(
        kernel, call.getArgOperandUse(operand), {0, bytes, alignment, kind}));
    return true;
  };
  switch (service.opcode) {
  case Opcode::LoadMatrix:
    return addSite(0, 16, 16, AccessKind::Read);
  case Opcode::StoreMatrix:
    if (suffix.contains(".trans"))
      service.variant = Variant::Transposed;
    return !suffix.consumeInteger(10, service.count) &&
           addSite(0, 16, 16, AccessKind::Write);
  case Opcode::WarpgroupProduct:
    if (suffix.consumeInteger(10, service.count))
      return false;
    service.variant = StringSwitch<Variant>(suffix)
                          .Case("k16.f32.f16.f16", Variant::F16)
                          .Case("k16.f32.bf16.bf16", Variant::BF16)
                          .Case("k8.f32.tf32.tf32", Variant::TF32)
                          .Default(Variant::None);
    if (call.arg_size() <= service.count / 2)
      return false;
    service.holdsLeft =
        !call.getArgOperand(service.count / 2)->getType()->isIntegerTy(64);
    return service.variant != Variant::None;
  case Opcode::MBarrierInit:
    return addSite(0, 8, 8, AccessKind::Write);
  case Opcode::MBarrierArrive:
    service.count = service.variant == Variant::None && call.arg_size() > 1;
    return !suffix.contains("drop") && !suffix.contains("cluster");
  case Opcode::Copy:
    if (suffix == ".s")
      service.variant = Variant::Partial;
    return addSite(0, service.count, service.count, AccessKind::Write) &&
           addSite(1, service.count, service.count, AccessKind::Read);
  case Opcode::TensorLoad:
  case Opcode::TensorStore:
    return suffix.consume_back("d") &&
           !suffix.getAsInteger(10, service.count) &&
           addSite(service.opcode == Opcode::TensorLoad ? 2 : 1, 128, 64,
                   AccessKind::Read);
  default:
    return true;
  }
}

std::optional<Service> memplan::sim::findService(Translation &kernel,
                                                 CallInst &call) {
  StringRef name = getOperationName(call);
  const Form *form = find_if(
      kForms, [&](const Form &f) { return name.starts_with(f.prefix); });
  if (form == std::end(kForms) || call.arg_size() > kSlots)
    return std::nullopt;
  Service service{form->opcode, form->variant, form->count, {}, name.str()};
  if (!completeService(service, name.drop_front(form->prefix.size()), kernel,
                       call))
    return std::nullopt;
  return service;
}

bool memplan::sim::isIgnored(const CallInst &call) {
  StringRef name = getOperationName(call);
  for (StringRef prefix : {"membar.", "fence.", "prefetch.", "mbarrier.inval",
                           "nanosleep", "setmaxnreg", "llvm.donothing"})
    if (name.starts_with(prefix) && !name.starts_with("fence.proxy.async"))
      return call.getType()->isVoidTy();
  return false;
}

static Value *readSpecialRegister(IRBuilderBase &builder, StringRef name) {
  auto load = [&](size_t offset) {
    return builder.CreateLoad(builder.getInt32Ty(),
                              getFrameField(builder, offset));
  };
  auto [vector, axis] = name.split('.');
  auto offset = StringSwitch<std::optional<size_t>>(vector)
                    .Case("tid", offsetof(Frame, threadId))
                    .Case("ctaid", offsetof(Frame, blockId))
                    .Case("ntid", offsetof(Frame, blockSize))
                    .Case("nctaid", offsetof(Frame, gridSize))
                    .Default(std::nullopt);
  if (offset && (axis == "x" || axis == "y" || axis == "z"))
    return load(*offset + (axis.front() - 'x') * sizeof(uint32_t));
  if (name == "dynamic_smem_size")
    return load(offsetof(Frame, dynamicSharedBytes));
  if (name == "warpsize")
    return builder.getInt32(kWarpSize);
  Value *thread = load(offsetof(Frame, thread));
  if (name == "warpid")
    return builder.CreateUDiv(thread, builder.getInt32(kWarpSize));
  Value *lane = builder.CreateAnd(thread, kWarpSize - 1);
  if (name == "laneid")
    return lane;
  if (vector != "lanemask")
    return nullptr;
  Value *own = builder.CreateShl(builder.getInt32(1), lane);
  Value *below = builder.CreateSub(own, builder.getInt32(1));
  Value *through = builder.CreateOr(below, own);
  return StringSwitch<Value *>(axis)
      .Case("lt", below)
      .Case("le", through)
      .Case("gt", builder.CreateNot(through))
      .Case("ge", builder.CreateNot(below))
      .Default(own);
}

Error memplan::sim::lowerSpecialRegisters(Translation &kernel) {
  Function &function = *kernel.function;
  IRBuilder<> builder(function.front().getTerminator());
  StringMap<Value *> values;
  for (CallInst *call : collectAll<CallInst>(function)) {
    StringRef name = getOperationName(*call);
    if (!name.consume_front("read.ptx.sreg."))
      continue;
    Value *&value = values[name];
    if (!value)
      value = readSpecialRegister(builder, name);
    if (!value)
      return createStringError("the special register %" + name);
    if (name.starts_with("tid") || name.starts_with("lane") || name == "warpid")
      kernel.threadRegisters.insert(value);
    call->replaceAllUsesWith(value);
    call->eraseFromParent();
  }
  return Error::success();
}
