//===- Tuning.h - The tiles that were measured to be fastest ----*- C++ -*-===//

#ifndef MEMPLAN_BACKEND_CUDA_TILE_EMIT_TUNING_H
#define MEMPLAN_BACKEND_CUDA_TILE_EMIT_TUNING_H

#include "mlir/IR/Types.h"
#include "llvm/Support/Error.h"

#include <vector>

namespace memplan::tile {

struct TunedTile {
  /// The kernel's name, and the type that its tiles hold.
  std::string kernel, element;
  int64_t rows = 0, columns = 0;
};

struct Tuning {
  /// Reads what the GPU bundle wrote for `chip`. No path gives no tiles.
  static llvm::Expected<Tuning> load(llvm::StringRef path,
                                     llvm::StringRef chip);

  /// Null if there is none.
  const TunedTile *find(llvm::StringRef kernel, mlir::Type element) const;

  std::string chip;
  std::vector<TunedTile> tiles;
};

} // namespace memplan::tile

#endif // MEMPLAN_BACKEND_CUDA_TILE_EMIT_TUNING_H
