//===- Rounding.cpp - One meaning for a kernel's floats -------------------===//

#include "Backend/CUDA/PTX/Rounding.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"

void memplan::askForExactRoots(llvm::Module &module) {
  llvm::Function *reflect = module.getFunction("__nvvm_reflect");
  if (!reflect)
    return;
  for (llvm::User *user : llvm::make_early_inc_range(reflect->users())) {
    auto *call = llvm::dyn_cast<llvm::CallInst>(user);
    llvm::StringRef question;
    if (!call ||
        !llvm::getConstantStringInfo(call->getArgOperand(0), question) ||
        !question.starts_with("__CUDA_PREC_"))
      continue;
    call->replaceAllUsesWith(llvm::ConstantInt::get(call->getType(), 1));
    call->eraseFromParent();
  }
}

/// Gives the instruction that takes the place of `sum`, if one does.
static llvm::Value *fuseInto(llvm::Instruction &sum) {
  bool subtracts = sum.getOpcode() == llvm::Instruction::FSub;
  if ((!subtracts && sum.getOpcode() != llvm::Instruction::FAdd) ||
      !sum.hasAllowContract())
    return nullptr;
  for (unsigned side : {0, 1}) {
    auto *product = llvm::dyn_cast<llvm::Instruction>(sum.getOperand(side));
    if (!product || product->getOpcode() != llvm::Instruction::FMul ||
        !product->hasAllowContract())
      continue;
    llvm::IRBuilder<> builder(&sum);
    llvm::Value *factor = product->getOperand(0);
    llvm::Value *other = sum.getOperand(1 - side);
    if (subtracts) {
      llvm::Value *&negated = side == 0 ? other : factor;
      negated = builder.CreateFNeg(negated);
    }
    return builder.CreateFMA(factor, product->getOperand(1), other);
  }
  return nullptr;
}

void memplan::fuseMultiplyAdds(llvm::Module &module) {
  for (llvm::Function &function : module) {
    for (llvm::Instruction &instruction :
         llvm::make_early_inc_range(llvm::instructions(function)))
      if (llvm::Value *fused = fuseInto(instruction)) {
        instruction.replaceAllUsesWith(fused);
        instruction.eraseFromParent();
      }
    for (llvm::Instruction &instruction :
         llvm::make_early_inc_range(llvm::instructions(function))) {
      if (!llvm::isa<llvm::FPMathOperator>(instruction))
        continue;
      instruction.setHasAllowContract(false);
      if (instruction.isBinaryOp() && instruction.use_empty())
        instruction.eraseFromParent();
    }
  }
}
