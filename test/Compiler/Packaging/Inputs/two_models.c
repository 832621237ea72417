// Runs two libraries of affine.mlir in one program, the second on the first's
// result. An argument is the path of the second's weights.

#include "first.h"
#include "second.h"

#include <stdio.h>

static MemPlanError *apply(MemPlanDevice *device, const MemPlanProgram *program,
                           const char *weights, MemPlanBuffer *values) {
  MemPlanModel *model = NULL;
  MemPlanContext *context = NULL;
  MemPlanError *error = memplanModelLoad(device, program, weights, &model);
  if (!error)
    error = memplanContextCreate(model, NULL, &context);
  if (!error)
    error = memplanContextBindArgument(context, 0, values, NULL, 0);
  if (!error)
    error = memplanContextRun(context, NULL, 0, NULL);
  if (!error)
    error = memplanContextReadResult(context, 0, memplanBufferHostData(values),
                                     FIRST_RESULT0_BYTES);
  memplanModelDestroy(model);
  memplanContextDestroy(context);
  return error;
}

int main(int count, char **arguments) {
  MemPlanDevice *device = NULL;
  MemPlanBuffer *buffer = NULL;
  if (memplanDeviceOpenCpu(&device) ||
      memplanBufferAllocate(device, MemPlanMemoryPageable,
                            FIRST_ARGUMENT0_BYTES, 0, &buffer))
    return 2;
  first_argument0_t *values = memplanBufferHostData(buffer);
  for (int i = 0; i < 4; ++i)
    values[i] = 1;

  MemPlanError *error = apply(device, &first_program, NULL, buffer);
  if (!error)
    error =
        apply(device, &second_program, count > 1 ? arguments[1] : NULL, buffer);
  printf("%s: %g %g %g %g\n", memplanErrorMessage(error), values[0], values[1],
         values[2], values[3]);
  return error != NULL;
}
