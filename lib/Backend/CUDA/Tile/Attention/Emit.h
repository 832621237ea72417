//===- Emit.h - Attention as one kernel -------------------------*- C++ -*-===//

#ifndef MEMPLAN_BACKEND_CUDA_TILE_ATTENTION_EMIT_H
#define MEMPLAN_BACKEND_CUDA_TILE_ATTENTION_EMIT_H

#include "Backend/CUDA/Tile/Emit/Program.h"

namespace memplan::tile {

/// Turns each attention in `block` whose tiles fit shared memory into a kernel.
/// `headroom` is the workspace that is idle at each op.
void tileAttentions(Program &program, mlir::Block &block,
                    const llvm::DenseMap<mlir::Operation *, int64_t> &headroom);

} // namespace memplan::tile

#endif // MEMPLAN_BACKEND_CUDA_TILE_ATTENTION_EMIT_H
