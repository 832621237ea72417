// Starts a Cortex-M or an RV32 core, and talks to QEMU by semihosting.
#include "board.h"

#include <stdint.h>

// From the linker script.
extern char dataImage[], dataStart[], dataEnd[], bssEnd[], stackTop[];

int main(void);

enum { kWriteText = 0x04, kExit = 0x20, kApplicationExit = 0x20026 };

static void callHost(long operation, const void *argument) {
#ifdef __riscv
  register long first __asm__("a0") = operation;
  register const void *second __asm__("a1") = argument;
  __asm__ volatile(".option push; .balign 16; .option norvc\n"
                   "slli zero, zero, 0x1f; ebreak; srai zero, zero, 7\n"
                   ".option pop"
                   : "+r"(first)
                   : "r"(second)
                   : "memory");
#else
  register long first __asm__("r0") = operation;
  register const void *second __asm__("r1") = argument;
  __asm__ volatile("bkpt 0xab" : "+r"(first) : "r"(second) : "memory");
#endif
}

static void stop(long status) {
  callHost(kExit, (long[]){kApplicationExit, status});
}

void printNumber(long number) {
  char text[16], *first = text + sizeof text;
  *--first = 0;
  *--first = '\n';
  unsigned long rest =
      number < 0 ? -(unsigned long)number : (unsigned long)number;
  do
    *--first = (char)('0' + rest % 10);
  while (rest /= 10);
  if (number < 0)
    *--first = '-';
  callHost(kWriteText, first);
}

typedef uint32_t __attribute__((may_alias)) Word;

void *memcpy(void *to, const void *from, size_t count) {
  size_t done = 0;
  if (((uintptr_t)to | (uintptr_t)from) % sizeof(Word) == 0)
    for (; done + sizeof(Word) <= count; done += sizeof(Word))
      *(Word *)((char *)to + done) = *(const Word *)((const char *)from + done);
  for (; done < count; ++done)
    ((char *)to)[done] = ((const char *)from)[done];
  return to;
}

void *memset(void *to, int value, size_t count) {
  size_t done = 0;
  if ((uintptr_t)to % sizeof(Word) == 0)
    for (; done + sizeof(Word) <= count; done += sizeof(Word))
      *(Word *)((char *)to + done) = (unsigned char)value * 0x01010101U;
  for (; done < count; ++done)
    ((char *)to)[done] = (char)value;
  return to;
}

void reset(void) {
#ifndef __riscv
  // Floats and vectors are off until this register allows them.
  *(volatile uint32_t *)0xe000ed88 |= 0xfU << 20;
  __asm__ volatile("dsb; isb");
#endif
  memcpy(dataStart, dataImage, dataEnd - dataStart);
  memset(dataEnd, 0, bssEnd - dataEnd);
  stop(main());
}

#ifdef __riscv
__asm__(".section .start, \"ax\"; la sp, stackTop; j reset");
#else
static void fault(void) { stop(99); }

__attribute__((section(".start"), used)) static const void *const vectors[] = {
    stackTop, reset, fault, fault};
#endif
