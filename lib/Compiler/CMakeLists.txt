add_subdirectory(Packaging)
add_subdirectory(Reference)
add_subdirectory(Runner)

add_memplan_library(MemPlanCompiler
  Check.cpp
  Compile.cpp
  Device.cpp
  Executable.cpp
  Object.cpp
  Parse.cpp
  SolveResult.cpp
  Steps.cpp
  TMTensor.cpp
  Values.cpp
  MLIR LINK
  MemPlanPackaging
  MemPlanPipelines
  MemPlanReport
  MemPlanReference
  MemPlanRunner
  MemPlanSimulator
  MemPlanSupport
  )
