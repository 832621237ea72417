add_memplan_library(MemPlanToLLVM
  Async.cpp
  BlockReductions.cpp
  Conversion.cpp
  ConvertForCPU.cpp
  HostBuilder.cpp
  HostEntry.cpp
  MemRefs.cpp
  Primitives.cpp
  RuntimeOps.cpp
  Segments.cpp
  Signature.cpp
  Storage.cpp
  MLIR LINK
  MemPlanArrays
  MemPlanSupport
  MemPlanToMemRef
  )
