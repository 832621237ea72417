//===- ConvertForCPU.cpp - A whole model as host code ---------------------===//

#include "Backend/CPU/Emit.h"
#include "Backend/Host/HostLowering.h"
#include "Backend/MemRef/ArenaViews.h"
#include "Dialect/Diagnostics.h"
#include "Support/Entry.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

using namespace mlir;
using namespace memplan;

static LogicalResult refuseKernels(ModuleOp module) {
  for (Operation *op : collectHostOps<Operation *>(module))
    if (isa_and_present<gpu::GPUDialect>(op->getDialect()))
      return emitKind(op->getLoc(), Kind::Unsupported)
             << "'" << op->getName()
             << "' needs a GPU target, such as --target=sm_90, which also "
                "runs on the simulator";
  for (auto unused :
       llvm::make_early_inc_range(module.getOps<gpu::GPUModuleOp>()))
    unused.erase();
  return success();
}

FailureOr<HostProgram> cpu::convertToLLVM(ModuleOp module, StringRef name,
                                          const EmitOptions &options,
                                          PassRunner run) {
  auto entries = findEntries(module, name);
  if (!entries)
    return emitError(module.getLoc()) << toString(entries.takeError());

  HostProgram program;
  if (failed(refuseKernels(module)) || failed(checkIsPlaced(module)))
    return failure();
  if (options.isFreestanding) {
    if (entries->size() > 1)
      return emitKind(module.getLoc(), Kind::Unsupported)
             << "an object has one entry";
    if (failed(lowerFreestanding(module, entries->front(), options, program,
                                 run)) ||
        failed(convertHostToLLVM(module)))
      return failure();
    return program;
  }
  if (failed(simplifyBufferOps(module, run)) ||
      failed(describeEntries(*entries, /*alignment=*/1, program.artifact)) ||
      failed(passFrame(module)))
    return failure();
  HostBuilder builder(module);
  program.artifact.threads = options.threads;
  delayTransfers(builder, module, /*counts=*/true);
  if (failed(emitKernels(builder, module, options)))
    return failure();
  createHostEntry(builder, *entries, program.artifact);
  if (failed(lowerPrints(builder, module, program.artifact)) ||
      failed(lowerStorage(builder, module, program)) ||
      failed(lowerRuntimeOps(builder, module)))
    return failure();
  if (failed(lowerToPrimitives(module, run)) ||
      failed(convertHostToLLVM(module)))
    return failure();
  return program;
}
