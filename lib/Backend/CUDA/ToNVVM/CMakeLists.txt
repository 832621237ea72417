add_memplan_library(MemPlanToNVVM
  ConvertMemPlanToNVVM.cpp
  Cooperation.cpp
  DeviceMemory.cpp
  DeviceToLLVM.cpp
  KernelModules.cpp
  Launches.cpp
  OutlineLaunches.cpp
  Parameters.cpp
  Transfers.cpp
  MLIR LINK
  MemPlanTarget
  MemPlanHost
  )
