//===- HostProgram.h - Placed IR to host code -------------------*- C++ -*-===//
//
// Host code is the part of a model that the CPU runs: all of it for a CPU
// target, and the launches and the loops around them for a GPU. It becomes one
// function that gets its arguments and all its storage from the runtime, as
// Runtime/HostABI.h describes.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_BACKEND_HOST_HOSTPROGRAM_H
#define MEMPLAN_BACKEND_HOST_HOSTPROGRAM_H

#include "Runtime/Artifact.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassManager.h"

namespace memplan {

/// Runs passes on the module. Inside a pass this is `Pass::runPipeline`.
using PassRunner = llvm::function_ref<mlir::LogicalResult(mlir::OpPassManager &,
                                                          mlir::ModuleOp)>;

/// The globals that lie in one block of storage.
struct DataSegment {
  struct Item {
    int64_t offset;
    mlir::ElementsAttr value;
    mlir::Location loc;
  };

  int64_t bytes = 0;
  std::vector<Item> items;
  int64_t alignment = 1;
};

/// What the caller of a freestanding object must know.
struct ObjectInterface {
  struct Arena {
    std::string pool;
    runtime::Storage storage;
  };
  /// Where an argument or a result lies.
  struct Place {
    size_t arena;
    int64_t offset;
  };
  /// The entry takes the address of each. The workspace is first.
  std::vector<Arena> arenas;
  std::vector<Place> arguments, results;
};

/// What such an object's entry returns, from 1 on. The first stands for any
/// kind that is not here.
inline constexpr llvm::StringLiteral kObjectErrors[] = {
    "assertion-failed", "misaligned", "out-of-bounds", "shape-mismatch"};

/// Its name, until the file's is known.
inline constexpr llvm::StringLiteral kObjectEntryName = "memplan_run";

/// What the runtime must know about lowered host code.
struct HostProgram {
  /// Without its weights, its state and its device code.
  runtime::Artifact artifact;
  DataSegment weights, state;
  ObjectInterface interface;
};

/// The dialects that lowering creates.
void insertLoweringDialects(mlir::DialectRegistry &registry);

mlir::LogicalResult emitElidedError(mlir::Location loc,
                                    mlir::ElementsAttr value);

/// The bytes of a segment. Elided weights are an error.
mlir::FailureOr<runtime::Blob> packSegment(const DataSegment &segment);

} // namespace memplan

#endif // MEMPLAN_BACKEND_HOST_HOSTPROGRAM_H
