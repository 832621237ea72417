//===- Conversion.cpp - Primitive ops to the LLVM dialect -----------------===//

#include "Backend/Host/Conversion.h"

#include "Backend/Host/HostLowering.h"
#include "Dialect/Diagnostics.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ComplexToLLVM/ComplexToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/IndexToLLVM/IndexToLLVM.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;
using namespace memplan;

void memplan::populateCommonConversions(const LLVMTypeConverter &converter,
                                        RewritePatternSet &patterns) {
  arith::populateArithToLLVMConversionPatterns(converter, patterns);
  cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
  index::populateIndexToLLVMConversionPatterns(converter, patterns);
  ub::populateUBToLLVMConversionPatterns(converter, patterns);
  populateComplexToLLVMConversionPatterns(converter, patterns);
  populateFinalizeMemRefToLLVMConversionPatterns(converter, patterns);
  populateFuncToLLVMConversionPatterns(converter, patterns);
  populateMathToLLVMConversionPatterns(converter, patterns,
                                       /*approximateLog1p=*/false);
  populateVectorToLLVMConversionPatterns(converter, patterns);
}

LogicalResult memplan::finishConversion(Operation *function, StringRef where) {
  SmallVector<UnrealizedConversionCastOp> bridges, remaining;
  Operation *foreign = nullptr;
  function->walk([&](Operation *op) {
    // Upstream's patterns assume that an index has 64 bits, and that memory
    // spaces stay distinct.
    if (isa<LLVM::TruncOp, LLVM::SExtOp, LLVM::ZExtOp, LLVM::AddrSpaceCastOp>(
            op) &&
        op->getOperand(0).getType() == op->getResult(0).getType()) {
      op->replaceAllUsesWith(op->getOperands());
      op->erase();
    } else if (auto bridge = dyn_cast<UnrealizedConversionCastOp>(op)) {
      bridges.push_back(bridge);
    } else if (!foreign &&
               !isa_and_present<LLVM::LLVMDialect, NVVM::NVVMDialect>(
                   op->getDialect())) {
      foreign = op;
    }
  });
  if (foreign)
    return emitKind(foreign->getLoc(), Kind::Unsupported)
           << "'" << foreign->getName() << "' cannot run " << where;
  reconcileUnrealizedCasts(bridges, &remaining);
  if (remaining.empty())
    return success();
  return emitKind(remaining.front().getLoc(), Kind::Unsupported)
         << "a value of type " << remaining.front()->getResultTypes()
         << " cannot be made " << where;
}

/// Only the host entries are for others to call. A dot keeps the other names
/// apart from the C library's, which the lowered code may call.
static void hidePrivateFunctions(ModuleOp module) {
  MLIRContext *context = module.getContext();
  DenseMap<Attribute, FlatSymbolRefAttr> renamed;
  for (auto function : module.getOps<func::FuncOp>()) {
    if (function.isPublic() || function.isExternal())
      continue;
    auto name = StringAttr::get(context, "model." + function.getName());
    renamed[function.getNameAttr()] = FlatSymbolRefAttr::get(name);
    function.setName(name);
    function->setAttr("llvm.linkage",
                      LLVM::LinkageAttr::get(context, LLVM::Linkage::Internal));
  }
  for (auto call : collectHostOps<func::CallOp>(module))
    call.setCalleeAttr(renamed.lookup_or(call.getCalleeAttr().getAttr(),
                                         call.getCalleeAttr()));
}

LogicalResult memplan::convertHostToLLVM(ModuleOp module) {
  hidePrivateFunctions(module);
  MLIRContext *context = module.getContext();
  HostTypeConverter converter(context);
  RewritePatternSet patterns(context);
  populateCommonConversions(converter, patterns);
  // For the functions that LLVM has no intrinsic for.
  populateMathToLibmConversionPatterns(patterns, /*benefit=*/0);

  LLVMConversionTarget target(*context);
  target.addLegalOp<gpu::GPUModuleOp>();
  target.markOpRecursivelyLegal<gpu::GPUModuleOp>();
  if (failed(applyPartialConversion(module, target, std::move(patterns))))
    return failure();
  for (Operation &op : module.getOps())
    if (!isa<gpu::GPUModuleOp>(op) &&
        failed(finishConversion(&op, "on the CPU")))
      return failure();
  return success();
}
