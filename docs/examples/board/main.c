// Runs a model once, on the bytes of input.bin, and prints its first result.
#include "board.h"
#include "model.h"

static const unsigned char input[] = {
#embed "input.bin"
};

static _Alignas(MODEL_ARENA_ALIGNMENT) unsigned char arena[MODEL_ARENA_BYTES];

int main(void) {
  memcpy(arena + MODEL_ARGUMENT0_OFFSET, input, MODEL_ARGUMENT0_BYTES);
  int error = model_run(arena);
  if (error)
    return error;
  const model_result0_t *result = (void *)(arena + MODEL_RESULT0_OFFSET);
  for (size_t i = 0; i < MODEL_RESULT0_BYTES / sizeof *result; ++i)
    printNumber(result[i]);
  return 0;
}
