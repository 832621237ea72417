add_memplan_library(MemPlanToNVVM
  ConvertMemPlanToNVVM.cpp
  DeviceMemory.cpp
  DeviceToLLVM.cpp
  KernelModules.cpp
  Launches.cpp
  Parameters.cpp
  Transfers.cpp
  MLIR LINK
  MemPlanTarget
  MemPlanToLLVM
  )
