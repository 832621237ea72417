//===- client.c - Plans a module through the C API ------------------------===//

#include "memplan-c/MemPlan.h"

#include <inttypes.h>
#include <stdio.h>

#define TEXT mlirStringRefCreateFromCString

static const char *const source =
    "func.func @f(%x: memref<8xf32>) {"
    "  %t = memref.alloc() {memplan.name = \"t\"} : memref<8xf32>"
    "  memref.copy %x, %t : memref<8xf32> to memref<8xf32>"
    "  memref.copy %t, %x : memref<8xf32> to memref<8xf32>"
    "  return"
    "}";

static void print(MlirStringRef text, void *file) {
  fwrite(text.data, 1, text.length, file);
}

static void printPlan(MlirModule module, MlirMemPlanOptions options) {
  MlirMemPlanPlan plan = mlirMemPlanPlanRead(module, options);
  MlirMemPlanFigures figures = mlirMemPlanPlanGetFigures(plan);
  fprintf(stderr, "workspace %" PRId64 ", appended %" PRId64 "\n",
          figures.workspaceBytes, figures.appendedBytes);
  for (intptr_t i = 0; i < mlirMemPlanPlanGetPool(plan, 0).numBuffers; ++i) {
    MlirMemPlanBuffer buffer = mlirMemPlanPlanGetBuffer(plan, 0, i);
    print(buffer.name, stderr);
    fprintf(stderr, " at %" PRId64 "\n", buffer.offset);
  }
  mlirMemPlanPlanPrintJSON(plan, print, stderr);
  mlirMemPlanPlanDestroy(plan);
}

static void append(MlirModule module, MlirMemPlanOptions options,
                   const char *pool, const char *type) {
  MlirType parsed = mlirTypeParseGet(mlirModuleGetContext(module), TEXT(type));
  MlirOperation appended =
      mlirMemPlanAppendStorage(module, options, TEXT(pool), TEXT("table"),
                               parsed, (MlirAttribute){NULL}, 16);
  fputs(mlirOperationIsNull(appended) ? "refused\n" : "appended\n", stderr);
}

static MlirModule run(MlirContext context, MlirMemPlanOptions options,
                      void (*add)(MlirOpPassManager, MlirMemPlanOptions)) {
  MlirModule module = mlirModuleCreateParse(context, TEXT(source));
  MlirPassManager pm = mlirPassManagerCreate(context);
  add(mlirPassManagerGetAsOpPassManager(pm), options);
  if (mlirLogicalResultIsFailure(
          mlirPassManagerRunOnOp(pm, mlirModuleGetOperation(module))))
    fputs("the pipeline failed\n", stderr);
  mlirPassManagerDestroy(pm);
  return module;
}

int main(void) {
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  mlirMemPlanRegisterDialects(registry);
  MlirContext context = mlirContextCreateWithRegistry(registry, false);
  mlirDialectRegistryDestroy(registry);

  if (mlirMemPlanOptionsIsNull(
          mlirMemPlanOptionsCreateParse(context, TEXT("colour=red"))))
    fputs("refused\n", stderr);
  MlirMemPlanOptions options =
      mlirMemPlanOptionsCreateParse(context, TEXT("shrink=none capacity=48"));

  MlirModule placed = run(context, options, mlirMemPlanAddPlacePipeline);
  append(placed, options, "absent", "memref<16xi8>");
  append(placed, options, "workspace", "i8");
  append(placed, options, "workspace", "memref<17xi8>");
  append(placed, options, "workspace", "memref<16xi8>");
  printPlan(placed, options);
  mlirModuleDestroy(placed);

  MlirModule converted = run(context, options, mlirMemPlanAddPlanPipeline);
  mlirOperationDump(mlirModuleGetOperation(converted));
  mlirModuleDestroy(converted);

  mlirMemPlanOptionsDestroy(options);
  mlirContextDestroy(context);
  return 0;
}
