#include "llm.h"

#include <stdio.h>
#include <string.h>

static void show(MemPlanError *error) {
  if (error)
    puts(memplanErrorMessage(error));
  memplanErrorDestroy(error);
}

int main(void) {
  static char state[LLM_STATE_BYTES], zeros[LLM_STATE_BYTES];
  const int64_t within[] = {1, 100}, past[] = {1, 101};
  MemPlanDevice *device;
  MemPlanModel *model;
  MemPlanBuffer *tokens;
  MemPlanContext *context;
  MemPlanContextOptions options = {0};
  show(memplanDeviceOpenCuda(0, NULL, &device));
  show(memplanModelLoad(device, &llm_program, NULL, &model));
  show(memplanBufferAllocate(device, MemPlanMemoryMapped, 4096, 0, &tokens));
  show(memplanBufferAllocate(device, MemPlanMemoryDevice, 16, 0,
                             &options.workspace));
  show(memplanContextCreate(model, &options, &context));
  show(memplanContextBindArgument(context, 0, tokens, within, 2));
  show(memplanContextRun(context, NULL, 0, NULL));
  show(memplanContextBindArgument(context, 0, tokens, past, 2));
  show(memplanContextSelectEntry(context, "absent"));
  memset(state, 1, sizeof state);
  show(memplanContextReadState(context, NULL, state, sizeof state));
  puts(memcmp(state, zeros, sizeof state) ? "the state changed"
                                          : "the state is as it was");
  return 0;
}
