//===- Extract.cpp - Gives a kernel a module of its own -------------------===//

#include "Simulator/JIT/Translate.h"

#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PassInstrumentation.h"
#include "llvm/Transforms/Scalar/ScalarizeMaskedMemIntrin.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/LowerMemIntrinsics.h"

using namespace llvm;
using namespace memplan::sim;

Value *memplan::sim::getFrameField(IRBuilderBase &builder, size_t offset) {
  Value *frame = builder.GetInsertBlock()->getParent()->getArg(0);
  return builder.CreatePtrAdd(frame, builder.getInt64(offset));
}

namespace {
/// Copies functions to another module, declaring whatever they refer to.
class Copier final : public ValueMaterializer {
public:
  explicit Copier(Module &module) : module(module) {}

  /// Gives the copy of `source`, with its calls inlined.
  Expected<Function *> copyFlat(Function &source);

  Value *materialize(Value *value) override {
    if (auto *function = dyn_cast<Function>(value))
      return module
          .getOrInsertFunction(function->getName(), function->getFunctionType())
          .getCallee();
    auto *variable = dyn_cast<GlobalVariable>(value);
    if (!variable)
      return nullptr;
    auto *copy = new GlobalVariable(
        module, variable->getValueType(), false, GlobalValue::ExternalLinkage,
        nullptr, variable->getName(), nullptr, GlobalValue::NotThreadLocal,
        variable->getAddressSpace());
    copy->setAlignment(variable->getAlign());
    return copy;
  }

private:
  Module &module;
  ValueToValueMapTy map;
  SmallPtrSet<Function *, 8> active;
};
} // namespace

Expected<Function *> Copier::copyFlat(Function &source) {
  auto *copy = cast<Function>(materialize(&source));
  if (active.contains(&source))
    return createStringError("the recursive function '" + source.getName() +
                             "'");
  if (!copy->empty())
    return copy;
  if (Error error = source.materialize())
    return error;
  for (auto [from, to] : zip(source.args(), copy->args()))
    map[&from] = &to;
  SmallVector<ReturnInst *> returns;
  CloneFunctionInto(copy, &source, map,
                    CloneFunctionChangeType::DifferentModule, returns, "",
                    nullptr, nullptr, this);

  active.insert(&source);
  for (CallInst *call : collectAll<CallInst>(*copy)) {
    Function *callee = call->getCalledFunction();
    if (callee)
      callee = source.getParent()->getFunction(callee->getName());
    if (!callee || callee->isDeclaration())
      continue;
    if (Error error = copyFlat(*callee).takeError())
      return error;
    // A call that stays is refused by name, with the other unknown ones.
    InlineFunctionInfo info;
    InlineFunction(*call, info);
  }
  active.erase(&source);
  return copy;
}

/// Leaves loads, stores, atomics, and copies and fills of a constant size.
static void simplifyAccesses(Function &function) {
  TargetTransformInfo noTarget(function.getDataLayout());
  for (MemIntrinsic *op : collectAll<MemIntrinsic>(function)) {
    if (auto *size = dyn_cast<ConstantInt>(op->getLength());
        size && !size->isZero() && size->getValue().isIntN(16))
      continue;
    if (auto *copy = dyn_cast<MemCpyInst>(op))
      expandMemCpyAsLoop(copy, noTarget);
    else if (auto *fill = dyn_cast<MemSetInst>(op))
      expandMemSetAsLoop(fill);
    else if (!expandMemMoveAsLoop(cast<MemMoveInst>(op), noTarget))
      continue;
    op->eraseFromParent();
  }
  FunctionAnalysisManager analyses;
  analyses.registerPass([] { return PassInstrumentationAnalysis(); });
  analyses.registerPass([] { return TargetIRAnalysis(); });
  analyses.registerPass([] { return DominatorTreeAnalysis(); });
  ScalarizeMaskedMemIntrinPass().run(function, analyses);
  removeUnreachableBlocks(function);
}

static std::optional<Dim3> getLaunchBound(Function &kernel, StringRef name) {
  StringRef text = kernel.getFnAttribute(name).getValueAsString();
  if (text.empty())
    return std::nullopt;
  Dim3 bound{1, 1, 1};
  for (uint32_t &size : bound) {
    auto [part, rest] = text.split(',');
    part.trim().getAsInteger(10, size);
    text = rest;
  }
  return bound;
}

/// Gives the value of `argument`, from the launch's parameters.
static Value *unpackParameter(IRBuilder<> &builder, Argument &argument,
                              Value *parameters, Translation &kernel) {
  const DataLayout &layout = kernel.module->getDataLayout();
  Type *byValue = argument.getParamByValType();
  Type *type = byValue ? byValue : argument.getType();
  std::vector<Parameter> &all = kernel.signature.parameters;
  all.push_back({all.empty() ? 0 : all.back().offset + all.back().bytes,
                 static_cast<uint32_t>(layout.getTypeStoreSize(type)),
                 type->isPointerTy()});
  Value *address =
      builder.CreatePtrAdd(parameters, builder.getInt64(all.back().offset));
  if (byValue) {
    AllocaInst *copy = builder.CreateAlloca(type);
    copy->setAlignment(
        std::max(copy->getAlign(), argument.getParamAlign().valueOrOne()));
    builder.CreateMemCpy(copy, Align(), address, Align(), all.back().bytes);
    return builder.CreateAddrSpaceCast(copy, argument.getType());
  }
  Value *value = builder.CreateAlignedLoad(type, address, Align());
  if (!type->isPointerTy())
    return value;
  kernel.origins[value] = {Origin::Parameter, Space::Global,
                           argument.getArgNo()};
  if (argument.hasNoAliasAttr() && argument.onlyReadsMemory())
    kernel.nonCoherent.insert(value);
  return value;
}

/// Moves the body of `source` into a function that takes a frame.
static void makeEntry(Function &source, Translation &kernel) {
  IRBuilder<> builder(source.getContext());
  kernel.function = Function::Create(
      FunctionType::get(builder.getVoidTy(), builder.getPtrTy(), false),
      GlobalValue::ExternalLinkage, "memplan.entry", *kernel.module);
  kernel.function->setDoesNotThrow();
  auto *prologue = BasicBlock::Create(source.getContext(), "", kernel.function);
  builder.SetInsertPoint(prologue);
  Value *parameters = builder.CreateLoad(
      builder.getPtrTy(), getFrameField(builder, offsetof(Frame, parameters)));
  for (Argument &argument : source.args())
    argument.replaceAllUsesWith(
        unpackParameter(builder, argument, parameters, kernel));
  builder.CreateBr(&source.getEntryBlock());
  kernel.function->splice(kernel.function->end(), &source);
}

static Error placeStackArrays(Translation &kernel) {
  constexpr uint64_t kMaxLocalBytes = 512 << 10;
  for (AllocaInst *array : collectAll<AllocaInst>(*kernel.function)) {
    auto size = array->getAllocationSize(kernel.module->getDataLayout());
    if (!size)
      return createStringError("a stack array of dynamic size");
    array->moveBefore(kernel.function->front().begin());
    kernel.code.stackBytes +=
        std::min(size->getFixedValue(), ~0UL >> 16) + array->getAlign().value();
    kernel.origins[array] = {
        Origin::Stack, Space::Local, 0, {0, *size}, "a thread's local array"};
  }
  if (kernel.code.stackBytes > kMaxLocalBytes)
    return createStringError(concat(kernel.code.stackBytes,
                                    " bytes of local arrays, above a thread's ",
                                    kMaxLocalBytes));
  return Error::success();
}

/// Shared variables are laid out in order, and dynamic shared memory follows.
static Error placeVariables(Translation &kernel,
                            const std::map<std::string, Span> &variables) {
  const DataLayout &layout = kernel.module->getDataLayout();
  Address end = kSharedBegin;
  Align dynamicAlignment(16);
  SmallVector<GlobalVariable *> dynamic;
  for (GlobalVariable &variable : kernel.module->globals()) {
    Origin origin{Origin::Variable, Space::Shared};
    origin.name = ("'" + variable.getName() + "'").str();
    uint64_t bytes = layout.getTypeAllocSize(variable.getValueType());
    Align alignment = variable.getAlign().value_or(
        layout.getABITypeAlign(variable.getValueType()));
    if (variable.getAddressSpace() != kSharedSpace) {
      auto found = variables.find(variable.getName().str());
      if (found == variables.end())
        return createStringError("the undefined variable " + origin.name);
      origin.span = found->second;
      origin.space = variable.getAddressSpace() == kConstantSpace
                         ? Space::Constant
                         : Space::Global;
    } else if (bytes) {
      origin.span = {alignTo(end, alignment), bytes};
      end = origin.span.end();
    } else {
      dynamicAlignment = std::max(dynamicAlignment, alignment);
      dynamic.push_back(&variable);
    }
    kernel.origins[&variable] = origin;
  }
  kernel.code.dynamicSharedBegin = alignTo(end, dynamicAlignment);
  if (kernel.code.dynamicSharedBegin > kSharedBegin + (48 << 10))
    return createStringError(concat(end - kSharedBegin,
                                    " bytes of static shared memory, above the "
                                    "limit of 48 KiB"));
  kernel.signature.staticSharedBytes =
      kernel.code.dynamicSharedBegin - kSharedBegin;
  for (GlobalVariable *variable : dynamic)
    kernel.origins[variable] = {Origin::DynamicShared,
                                Space::Shared,
                                0,
                                {kernel.code.dynamicSharedBegin, 0}};
  return Error::success();
}

Expected<Translation>
memplan::sim::extractKernel(Function &source,
                            const std::map<std::string, Span> &variables) {
  Translation kernel;
  kernel.module = std::make_unique<Module>("", source.getContext());
  kernel.module->setDataLayout(source.getDataLayout());
  Expected<Function *> flat = Copier(*kernel.module).copyFlat(source);
  if (!flat)
    return flat.takeError();
  makeEntry(**flat, kernel);
  for (Function &function : make_early_inc_range(*kernel.module))
    if (&function != kernel.function && !function.isIntrinsic())
      function.deleteBody();
  simplifyAccesses(*kernel.function);

  kernel.signature.requiredBlock = getLaunchBound(source, "nvvm.reqntid");
  if (std::optional<Dim3> most = getLaunchBound(source, "nvvm.maxntid"))
    kernel.signature.maxThreads = (*most)[0] * (*most)[1] * (*most)[2];
  if (Error error = placeStackArrays(kernel))
    return error;
  if (Error error = placeVariables(kernel, variables))
    return error;
  return kernel;
}
