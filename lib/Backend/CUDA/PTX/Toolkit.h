//===- Toolkit.h - The CUDA toolkit's assembler and maths -------*- C++ -*-===//

#ifndef MEMPLAN_BACKEND_CUDA_PTX_TOOLKIT_H
#define MEMPLAN_BACKEND_CUDA_PTX_TOOLKIT_H

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Error.h"

namespace memplan {

/// What ptxas says that a kernel takes, for each thread.
struct KernelUsage {
  int64_t registers = 0;
  /// The bytes that it stores because registers ran out.
  int64_t spillBytes = 0;
  int64_t stackBytes = 0;
};

struct Assembly {
  std::string cubin;
  llvm::StringMap<KernelUsage> kernels;
};

class Toolkit {
public:
  /// Looks only in $MEMPLAN_CUDA_ROOT if that is set. Otherwise it looks in
  /// $CUDA_ROOT, $CUDA_HOME and $CUDA_PATH, where the build found one, above
  /// the ptxas on the PATH, and in /usr/local/cuda.
  static std::optional<Toolkit> find();

  /// Completes "..., but ".
  static constexpr llvm::StringLiteral kNotFound =
      "no CUDA toolkit was found; set MEMPLAN_CUDA_ROOT to one";

  std::string getLibdevicePath() const;

  /// The error is what ptxas printed.
  llvm::Expected<Assembly> assemble(llvm::StringRef ptx,
                                    llvm::StringRef chip) const;

private:
  explicit Toolkit(std::string root) : root(std::move(root)) {}

  std::string root;
};

} // namespace memplan

#endif // MEMPLAN_BACKEND_CUDA_PTX_TOOLKIT_H
