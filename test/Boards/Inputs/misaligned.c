#include "net.h"

int main(void) {
  static char bytes[NET_ARENA_BYTES + 2 * NET_ARENA_ALIGNMENT];
  char *arena = bytes + -(uintptr_t)bytes % NET_ARENA_ALIGNMENT;
  return net_run(arena) != 0 || net_run(arena + 1) != NET_ERROR_MISALIGNED;
}
