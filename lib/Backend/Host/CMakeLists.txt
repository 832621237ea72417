add_memplan_library(MemPlanHost
  Async.cpp
  Backend.cpp
  Conversion.cpp
  ExpandMath.cpp
  ExpandViews.cpp
  HostBuilder.cpp
  HostEntry.cpp
  HostObject.cpp
  MemRefs.cpp
  Primitives.cpp
  RuntimeOps.cpp
  Segments.cpp
  Signature.cpp
  Storage.cpp
  MLIR LINK MemPlanArrays MemPlanSupport MemPlanToMemRef
  )
