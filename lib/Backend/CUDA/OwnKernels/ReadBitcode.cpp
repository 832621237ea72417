//===- ReadBitcode.cpp - A kernel's parameters in LLVM --------------------===//

#include "Backend/CUDA/OwnKernels/CompiledKernel.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;
using namespace memplan;

/// Unoptimised code keeps each parameter in a stack slot.
static void promoteSlots(Function &function) {
  SmallVector<AllocaInst *> slots;
  for (Instruction &instruction : function.getEntryBlock())
    if (auto *slot = dyn_cast<AllocaInst>(&instruction);
        slot && isAllocaPromotable(slot))
      slots.push_back(slot);
  DominatorTree dominators(function);
  PromoteMemToReg(slots, dominators);
}

static void noteAccess(CompiledKernel &kernel, Value *pointer, Type *type,
                       bool reads, bool writes, Align alignment = {}) {
  SmallVector<const Value *> objects;
  getUnderlyingObjects(pointer, objects, /*LI=*/nullptr, /*MaxLookup=*/0);
  const auto *argument =
      objects.size() == 1 ? dyn_cast<Argument>(objects.front()) : nullptr;
  if (!argument)
    return;
  CompiledParameter &parameter = kernel[argument->getArgNo()];
  parameter.isRead |= reads;
  parameter.isWritten |= writes;
  if (type && type->isFPOrFPVectorTy())
    parameter.floatBytes.push_back(type->getScalarSizeInBits() / 8);

  // An aligned access at a multiple of its alignment needs an aligned base.
  const DataLayout &layout = argument->getParent()->getDataLayout();
  while (auto *step = dyn_cast<GEPOperator>(pointer->stripPointerCasts())) {
    alignment = std::min(alignment, step->getMaxPreservedAlignment(layout));
    pointer = step->getPointerOperand();
  }
  if (pointer->stripPointerCasts() == argument)
    parameter.alignment =
        std::max<int64_t>(parameter.alignment, alignment.value());
}

std::optional<CompiledKernel> memplan::readLLVMKernel(Module &module,
                                                      StringRef name) {
  Function *function = module.getFunction(name);
  if (!function || function->isDeclaration() ||
      function->getCallingConv() != CallingConv::PTX_Kernel)
    return std::nullopt;

  CompiledKernel kernel;
  for (Argument &argument : function->args()) {
    Type *type = argument.hasByValAttr() ? argument.getParamByValType()
                                         : argument.getType();
    kernel.push_back(
        {.bytes = static_cast<int64_t>(
             module.getDataLayout().getTypeStoreSize(type).getKnownMinValue()),
         .isPointer = type->isPointerTy(),
         .isFloat = type->isFloatingPointTy(),
         .space = type->isPointerTy() ? type->getPointerAddressSpace() : 0,
         .alignment = static_cast<int64_t>(
             type->isPointerTy() ? argument.getParamAlign().valueOrOne().value()
                                 : 1)});
  }

  promoteSlots(*function);
  for (Instruction &instruction : instructions(*function)) {
    if (auto *load = dyn_cast<LoadInst>(&instruction))
      noteAccess(kernel, load->getPointerOperand(), load->getType(), true,
                 false, load->getAlign());
    else if (auto *store = dyn_cast<StoreInst>(&instruction))
      noteAccess(kernel, store->getPointerOperand(),
                 store->getValueOperand()->getType(), false, true,
                 store->getAlign());
    else if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction))
      noteAccess(kernel, instruction.getOperand(0),
                 instruction.getOperand(1)->getType(), true, true);
    else if (auto *fill = dyn_cast<MemIntrinsic>(&instruction))
      noteAccess(kernel, fill->getRawDest(), nullptr, false, true);
    if (auto *copy = dyn_cast<MemTransferInst>(&instruction))
      noteAccess(kernel, copy->getRawSource(), nullptr, true, false);
  }
  return kernel;
}
