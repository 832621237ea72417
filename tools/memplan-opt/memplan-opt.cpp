//===- memplan-opt.cpp - mlir-opt with MemPlan built in -------------------===//

#include "memplan/Pipelines.h"
#include "mlir/IR/DialectRegistry.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  memplan::registerDialects(registry);
  mlir::registerAllPasses();
  memplan::registerPasses();
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, "MemPlan's pass driver\n", registry));
}
