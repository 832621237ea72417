add_memplan_library(MemPlanReference
  Interpreter.cpp
  Reference.cpp
  ScalarOps.cpp
  Shaped.cpp
  ShapedOps.cpp
  StructuredOps.cpp
  MLIR LINK
  MemPlanArrays
  )
