//===- SharedUses.cpp - Who touches a kernel's shared buffers -------------===//

#include "Backend/CUDA/Workgroup/SharedUses.h"

#include "Analysis/Uniformity.h"
#include "Dialect/Pools.h"

using namespace mlir;
using namespace memplan;

SharedBuffers memplan::findSharedBuffers(Operation *module) {
  llvm::MapVector<Operation *, LocalSet> kernels;
  module->walk([&](LocalOp local) {
    Operation *kernel = local;
    while (kernel && !isKernel(kernel))
      kernel = kernel->getParentOp();
    if (kernel && isSharedSpace(local.getType().getMemorySpace()))
      kernels[kernel].insert(local);
  });
  SharedBuffers functions;
  for (auto &[kernel, buffers] : kernels)
    functions[buffers.front()->getParentOfType<FunctionOpInterface>()][kernel] =
        buffers;
  return functions;
}

llvm::MapVector<Operation *, LocalSet>
memplan::findSharedUses(const LocalSet &buffers, const BufferFlow &flow) {
  llvm::MapVector<Operation *, LocalSet> uses;
  for (LocalOp buffer : buffers)
    for (Value alias : flow.getAliases(buffer))
      for (OpOperand *use : flow.getNode(alias).accesses)
        uses[use->getOwner()].insert(buffer);
  return uses;
}
