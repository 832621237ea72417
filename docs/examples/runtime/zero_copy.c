// Adds two vectors that never leave host memory.

#include "vector_add.h"

#include <stdio.h>
#include <stdlib.h>

enum { kLength = VECTOR_ADD_RESULT0_BYTES / sizeof(float) };

static void check(MemPlanError *error) {
  if (!error)
    return;
  fprintf(stderr, "%s\n", memplanErrorMessage(error));
  memplanErrorDestroy(error);
  exit(1);
}

int main(void) {
  MemPlanDevice *device;
  MemPlanModel *model;
  MemPlanContext *context;
  check(VECTOR_ADD_FOR_CPU ? memplanDeviceOpenCpu(&device)
                           : memplanDeviceOpenCuda(0, NULL, &device));
  check(memplanModelLoad(device, &vector_add_program, NULL, &model));
  check(memplanContextCreate(model, NULL, &context));

  // Kernels read and write mapped memory where it is.
  MemPlanBuffer *buffers[3];
  for (int i = 0; i < 3; ++i)
    check(memplanBufferAllocate(device, MemPlanMemoryMapped,
                                VECTOR_ADD_RESULT0_BYTES, 0, &buffers[i]));
  float *x = memplanBufferHostData(buffers[0]);
  float *y = memplanBufferHostData(buffers[1]);
  float *sum = memplanBufferHostData(buffers[2]);
  for (int i = 0; i < kLength; ++i) {
    x[i] = i;
    y[i] = 2 * i;
  }

  check(memplanContextBindArgument(context, 0, buffers[0], NULL, 0));
  check(memplanContextBindArgument(context, 1, buffers[1], NULL, 0));
  check(memplanContextBindResult(context, 0, buffers[2]));
  check(memplanContextRun(context, NULL, 0, NULL));
  check(memplanContextWait(context));

  int right = 0;
  for (int i = 0; i < kLength; ++i)
    right += sum[i] == 3 * i;
  printf("%d of %d sums are right, and %d bytes were copied\n", right, kLength,
         (int)memplanContextCounters(context).copiedBytes);

  for (int i = 0; i < 3; ++i)
    memplanBufferDestroy(buffers[i]);
  memplanContextDestroy(context);
  memplanModelDestroy(model);
  memplanDeviceDestroy(device);
  return right == kLength ? 0 : 1;
}
