//===- Compilation.h - What compile and run share ---------------*- C++ -*-===//

#ifndef MEMPLAN_TOOLS_COMPILATION_H
#define MEMPLAN_TOOLS_COMPILATION_H

#include "Compiler/Runner/LoadedObject.h"
#include "Flags.h"
#include "Model.h"
#include "Pipelines/Compile.h"

namespace memplan::tool {

enum class RandomWeights : uint8_t { None, Elided, All };

struct CompilationFlags {
  Exit read(PlanOptions &options) const;

  /// Reads the model, and drops the functions that its entry does not call.
  /// Says why if it returns null.
  std::unique_ptr<Model> load(PlanOptions &options, bool needsWeights) const;

  bool hasTarget() const { return model.target.getNumOccurrences() > 0; }

  ModelFlags model{"cpu"};
  cl::opt<RandomWeights> randomWeights{
      "random-weights", cl::ValueOptional, cl::init(RandomWeights::None),
      cl::desc("Make up the weights that the file leaves out"),
      cl::values(clEnumValN(RandomWeights::Elided, "", ""),
                 clEnumValN(RandomWeights::All, "all",
                            "Also those that repeat one number"))};
  cl::opt<uint64_t> seed{"seed", cl::value_desc("number"),
                         cl::desc("The seed of made-up weights and inputs")};
  cl::opt<bool> sanitize{
      "sanitize", cl::desc("Report any use of a buffer outside its plan")};
};

/// Whether the program has kernels of its own, and so needs a GPU target.
bool hasKernels(mlir::ModuleOp module);

/// Compiles the host code in `module` into this process. Says why if it cannot.
std::optional<LoadedObject> loadHostCode(mlir::ModuleOp module,
                                         CompiledModel &compiled);

/// Prints the error, if there is one.
Exit toExit(llvm::Error error);

/// Prints the figures of a placed module.
Exit printPlan(mlir::ModuleOp placed, const PlanOptions &options,
               llvm::raw_ostream &os);

} // namespace memplan::tool

#endif // MEMPLAN_TOOLS_COMPILATION_H
