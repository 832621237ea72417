// What startup.c gives a program on one of QEMU's boards.
#ifndef BOARD_H
#define BOARD_H

#include <stddef.h>

void *memcpy(void *to, const void *from, size_t count);
void *memset(void *to, int value, size_t count);

/// On a line of its own.
void printNumber(long number);

#endif
