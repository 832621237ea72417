add_memplan_library(MemPlanCPU
  AddScratch.cpp
  ConvertForCPU.cpp
  Emit.cpp
  Freestanding.cpp
  Kernel.cpp
  KernelBuilder.cpp
  Loops.cpp
  Operands.cpp
  Pairs.cpp
  RegisterBlock.cpp
  Weights.cpp
  MLIR LINK MemPlanAnalysis MemPlanHost
  )
