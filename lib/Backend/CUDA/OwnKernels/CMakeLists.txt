add_memplan_library(MemPlanOwnKernels
  CheckContracts.cpp
  ReadBitcode.cpp
  ReadPTX.cpp
  MLIR LINK MemPlanToNVVM
  )
# These open LLVM's namespace, and the others MLIR's.
set_source_files_properties(ReadBitcode.cpp ReadPTX.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON)
