// usage: generate COUNT < PROMPT
//
// Reads tokens as numbers, and prints the COUNT that greedily follow them.

#include "llm.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static void check(MemPlanError *error) {
  if (!error)
    return;
  fprintf(stderr, "%s\n", memplanErrorMessage(error));
  exit(1);
}

static double now(void) {
  struct timespec time;
  timespec_get(&time, TIME_UTC);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/// Runs an entry on the first `length` tokens, and gives the likeliest next
/// one.
static int64_t predict(MemPlanContext *context, const char *entry,
                       MemPlanBuffer *tokens, int64_t length) {
  static float logits[LLM_RESULT0_BYTES / sizeof(float)];
  const int64_t shape[] = {1, length};
  check(memplanContextSelectEntry(context, entry));
  check(memplanContextBindArgument(context, 0, tokens, shape, 2));
  check(memplanContextRun(context, NULL, 0, NULL));
  check(memplanContextReadResult(context, 0, logits, sizeof logits));
  int64_t best = 0;
  for (int64_t token = 1; token < (int64_t)(sizeof logits / sizeof *logits);
       ++token)
    best = logits[token] > logits[best] ? token : best;
  return best;
}

int main(int argc, char **argv) {
  MemPlanDevice *device;
  MemPlanModel *model;
  MemPlanBuffer *tokens;
  check(LLM_FOR_CPU ? memplanDeviceOpenCpu(&device)
                    : memplanDeviceOpenCuda(0, NULL, &device));
  check(memplanModelLoad(device, &llm_program, NULL, &model));
  check(memplanBufferAllocate(device, MemPlanMemoryMapped, LLM_ARGUMENT0_BYTES,
                              0, &tokens));
  int64_t *text = memplanBufferHostData(tokens), prompt = 0;
  int64_t count = argc == 2 ? atoi(argv[1]) : 0,
          room = LLM_ARGUMENT0_BYTES / sizeof *text;
  while (prompt < room && scanf("%ld", &text[prompt]) == 1)
    ++prompt;
  if (prompt < 1 || count < 2 || prompt + count > room)
    return fprintf(stderr, "give a prompt and a count, of at most %ld tokens\n",
                   room),
           2;

  // With a workspace for the longest step of each entry, no step allocates.
  size_t first, last;
  int64_t end = prompt + count;
  check(memplanModelWorkspaceBytes(model, "prefill", &prompt, 1, &first));
  check(memplanModelWorkspaceBytes(model, "decode", &end, 1, &last));
  size_t bytes = first > last ? first : last;
  MemPlanContextOptions options = {0};
  MemPlanContext *context;
  check(memplanBufferAllocate(device, MemPlanMemoryDevice, bytes, 0,
                              &options.workspace));
  check(memplanContextCreate(model, &options, &context));

  double start = now();
  text[prompt] = predict(context, "prefill", tokens, prompt);
  double middle = now();
  for (int64_t length = prompt + 1; length < end; ++length)
    text[length] = predict(context, "decode", tokens, length);
  fprintf(stderr,
          "workspace %zu B, prefill %.1f tokens/s, decode %.1f tokens/s\n",
          bytes, (double)prompt / (middle - start),
          (double)(count - 1) / (now() - middle));
  for (int64_t index = prompt; index < end; ++index)
    printf("%ld\n", text[index]);

  memplanContextDestroy(context);
  memplanBufferDestroy(options.workspace);
  memplanBufferDestroy(tokens);
  memplanModelDestroy(model);
  memplanDeviceDestroy(device);
  return 0;
}
