//===- Join.h - Several kernels in one launch -------------------*- C++ -*-===//

#ifndef MEMPLAN_BACKEND_CUDA_TILE_JOIN_H
#define MEMPLAN_BACKEND_CUDA_TILE_JOIN_H

#include "Backend/CUDA/Tile/Emit/Program.h"

namespace memplan::tile {

/// Has generated kernels that need nothing from each other share a launch, each
/// in blocks of its own, where one of them is too small to fill the chip. The
/// peak of live bytes may grow by an eighth, up to 1 MiB and within `capacity`.
void joinLaunches(Program &program, mlir::FunctionOpInterface function,
                  int64_t capacity);

} // namespace memplan::tile

#endif // MEMPLAN_BACKEND_CUDA_TILE_JOIN_H
