add_memplan_library(MemPlanContract
  CheckContracts.cpp
  ReadBitcode.cpp
  ReadPTX.cpp
  MLIR LINK MemPlanToNVVM
  )
