// Runs a model on a board, and prints what a test or a benchmark needs: the
// status, the ticks of a timer, the stack that was used, the guard bytes that
// were lost, and then the first result's bytes.
#include "board.h"
#include "model.h"

#include <stdint.h>

static const unsigned char input[] = {
#embed "input.bin"
};

enum { kGuard = 256, kPaint = 0xa5, kStack = 8192 };

static _Alignas(
    kGuard) unsigned char memory[kGuard + MODEL_ARENA_BYTES + kGuard];

/// It counts up. Arm's timer has 24 bits.
static unsigned long readTimer(void) {
#ifdef __riscv
  unsigned long instructions;
  __asm__ volatile("rdinstret %0" : "=r"(instructions));
  return instructions;
#else
  volatile uint32_t *timer = (volatile uint32_t *)0xe000e010;
  timer[1] = 0xffffff;
  timer[0] = 5;
  return -timer[2] & 0xffffff;
#endif
}

int main(void) {
  unsigned char *arena = memory + kGuard;
  memset(memory, kPaint, sizeof memory);
  memcpy(arena + MODEL_ARGUMENT0_OFFSET, input, MODEL_ARGUMENT0_BYTES);
  readTimer();

  volatile unsigned char *top;
#ifdef __riscv
  __asm__ volatile("mv %0, sp" : "=r"(top));
#else
  __asm__ volatile("mov %0, sp" : "=r"(top));
#endif
  for (long depth = 1; depth <= kStack; ++depth)
    top[-depth] = kPaint;
  unsigned long start = readTimer();
  int status = model_run(arena);
  unsigned long ticks = readTimer() - start;
  long used = kStack, lost = 0;
  while (used > 0 && top[-used] == kPaint)
    --used;
  for (long i = 0; i < kGuard; ++i)
    lost += (memory[i] != kPaint) + (arena[MODEL_ARENA_BYTES + i] != kPaint);

  printNumber(status);
  printNumber((long)ticks);
  printNumber(used);
  printNumber(lost);
  for (long i = 0; i < MODEL_RESULT0_BYTES; ++i)
    printNumber(arena[MODEL_RESULT0_OFFSET + i]);
  return 0;
}
