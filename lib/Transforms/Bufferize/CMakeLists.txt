add_memplan_library(MemPlanBufferize
  Bufferize.cpp
  Buffers.cpp
  CutChains.cpp
  Decompose.cpp
  Prepare.cpp
  RaiseLoads.cpp
  Rescale.cpp
  Simplify.cpp
  State.cpp
  Tosa.cpp
  Unsigned.cpp
  MLIR LINK
  MemPlanAnalysis
  MemPlanSupport
  MemPlanTransformUtils
  )
