//===- Kernel.h - One kernel and its launch ---------------------*- C++ -*-===//
//
// The body refers to the host's values directly, as that of a `gpu.launch`
// does. `launch` turns the ones that it ended up using into arguments.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_BACKEND_CUDA_TILE_EMIT_KERNEL_H
#define MEMPLAN_BACKEND_CUDA_TILE_EMIT_KERNEL_H

#include "Backend/CUDA/Tile/Emit/DeviceBuilder.h"
#include "Backend/CUDA/Tile/Emit/Program.h"
#include "llvm/ADT/MapVector.h"

namespace memplan::tile {

/// `contraction_64xNx32`, where N is a dynamic extent.
std::string nameKernel(llvm::StringRef family, llvm::ArrayRef<int64_t> extents);

class Kernel : public DeviceBuilder {
public:
  /// The launch will go just before `position`. Grid and block have one axis.
  Kernel(Program &program, mlir::Operation *position, mlir::Location loc,
         llvm::StringRef name, int64_t threads);

  Program &getProgram() const { return program; }
  int64_t getThreadCount() const { return threads; }
  Index getThread() const { return thread; }
  Index getBlock() const { return block; }

  /// These three take a buffer of the host.
  Index getSize(mlir::Value buffer, unsigned dim);
  Index getOffset(mlir::Value buffer, llvm::ArrayRef<Index> indices);
  /// The elements from the buffer's first on, as a memref of rank 1 that is
  /// aligned for accesses of `width` elements.
  mlir::Value flatten(mlir::Value buffer, int64_t width = 1);

  /// Reads `buffer`, which the kernel does not write, from constant memory if
  /// there is room. Any but a weight must be `staged` there by a copy first.
  bool readFromConstant(mlir::Value buffer, llvm::StringRef reason, bool stage);

  /// Runs `body` in a scope that has `arrays`, which are pinned if they are
  /// filled asynchronously. It may give any values but memrefs.
  Values withShared(llvm::ArrayRef<SharedArray> arrays, bool pinned,
                    llvm::function_ref<Values(mlir::ValueRange)> body);

  /// Records a decision, for the report.
  void explain(mlir::Value buffer, Memory memory, const llvm::Twine &reason);
  void explain(llvm::StringRef what, Memory memory, const llvm::Twine &reason);
  void describe(llvm::StringRef family, const llvm::Twine &tile);
  /// Promises other code for this name once ptxas has reported a spill.
  void allowRetry();
  /// Lets the kernel have as many registers as leave room for `blocks`.
  void setBlocksPerMultiprocessor(int64_t blocks);

  /// Ends the kernel. `blocks` may depend on nothing but the host's values.
  void launch(Index blocks);

private:
  struct Decision {
    mlir::Value buffer;
    std::string what;
    Memory memory;
    std::string reason;
  };

  Index traceSize(mlir::Value view, unsigned dim);
  mlir::Value createFlatView(mlir::Value buffer);
  mlir::Value computeOnHost(mlir::Value value, mlir::OpBuilder &host);
  void annotateArguments(llvm::ArrayRef<mlir::Value> operands);
  void recordDecisions(llvm::ArrayRef<mlir::Value> operands);

  Program &program;
  mlir::Operation *position;
  mlir::OwningOpRef<mlir::gpu::GPUFuncOp> function;
  int64_t threads;
  /// What is used throughout the body goes before this op.
  mlir::Operation *bodyStart;
  Index thread, block;
  llvm::DenseMap<mlir::Value, mlir::Value> flatViews;
  llvm::DenseMap<mlir::Value, int64_t> alignments;
  llvm::SmallVector<Decision> decisions;
  unsigned stagedBuffers = 0;
};

} // namespace memplan::tile

#endif // MEMPLAN_BACKEND_CUDA_TILE_EMIT_KERNEL_H
