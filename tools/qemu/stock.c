// Gives stock MLIR's code a heap, and the entry that the harness calls.
#include "board.h"
#include "model.h"

void stock(void *argument, void *result);

static _Alignas(8) unsigned char heap[3 << 20];
static size_t used;

/// That code frees nothing.
void *malloc(size_t bytes) {
  void *start = heap + used;
  used += (bytes + 7) / 8 * 8;
  return start;
}

/// Upstream calls this for a copy into a slice. Both sides are descriptors.
void memrefCopy(long elementBytes, const long *from, const long *to) {
  enum { kData = 1, kOffset, kSizes, kMostRank = 8 };
  long rank = from[0], index[kMostRank] = {0};
  const long *source = (const long *)from[1], *target = (const long *)to[1];
  for (long dim = 0; dim >= 0;) {
    long read = source[kOffset], written = target[kOffset];
    for (dim = 0; dim < rank; ++dim) {
      read += index[dim] * source[kSizes + rank + dim];
      written += index[dim] * target[kSizes + rank + dim];
    }
    // Its innermost dimension is contiguous in these models.
    memcpy((char *)target[kData] + written * elementBytes,
           (char *)source[kData] + read * elementBytes,
           source[kSizes + rank - 1] * elementBytes);
    for (dim = rank - 2; dim >= 0 && ++index[dim] == source[kSizes + dim];
         --dim)
      index[dim] = 0;
  }
}

int model_run(void *arena) {
  unsigned char result[MODEL_RESULT0_BYTES];
  stock((char *)arena + MODEL_ARGUMENT0_OFFSET, result);
  memcpy((char *)arena + MODEL_RESULT0_OFFSET, result, sizeof result);
  return 0;
}
