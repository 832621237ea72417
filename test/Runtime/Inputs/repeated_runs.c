#include "model.h"

#include <stdio.h>

static MemPlanContext *context;
static MemPlanBuffer *input;

static bool failed(MemPlanError *error) {
  if (!error)
    return false;
  puts(memplanErrorMessage(error));
  memplanErrorDestroy(error);
  return true;
}

static void run(int64_t length, float factor) {
  float values[4];
  int64_t size = 0;
  if (failed(memplanContextBindArgument(context, 0, input, &length, 1)) ||
      failed(memplanContextSetScalar(context, 1, &factor, sizeof factor)) ||
      failed(memplanContextRun(context, NULL, 0, NULL)) ||
      failed(memplanContextResultSizes(context, 0, &size, 1)) ||
      failed(memplanContextReadResult(context, 0, values, sizeof values)))
    return;
  printf("%d values:", (int)size);
  for (int i = 0; i < size; ++i)
    printf(" %g", values[i]);
  puts("");
}

int main(void) {
  MemPlanDevice *device;
  MemPlanModel *model;
  if (failed(MODEL_FOR_CPU ? memplanDeviceOpenCpu(&device)
                           : memplanDeviceOpenCuda(0, NULL, &device)) ||
      failed(memplanModelLoad(device, &model_program, NULL, &model)) ||
      failed(memplanContextCreate(model, NULL, &context)) ||
      failed(memplanBufferAllocate(device, MemPlanMemoryMapped, 64, 0, &input)))
    return 1;
  float *x = memplanBufferHostData(input);
  for (int i = 0; i < 4; ++i)
    x[i] = i + 1;

  run(2, 2);
  run(2, 2);
  run(4, 2);
  run(4, 10);
  printf("%d recordings\n", (int)memplanContextCounters(context).recordings);

  run(5, 1);
  x[1] = -1;
  run(2, 1);
  run(1, 1);

  memplanBufferDestroy(input);
  memplanContextDestroy(context);
  memplanModelDestroy(model);
  bool unclean = failed(memplanDeviceTakeCleanupError(device));
  memplanDeviceDestroy(device);
  return unclean;
}
