find_package(boost_context REQUIRED CONFIG)

# The driver's rules, which need no LLVM.
add_memplan_library(MemPlanSimulatedDriver
  Driver/Allocations.cpp
  Driver/Context.cpp
  Driver/Descriptors.cpp
  Driver/Graphs.cpp
  Driver/Modules.cpp
  Driver/Streams.cpp
  Driver/Table.cpp
  Driver/Timeline.cpp
  LINK Threads::Threads
  )

add_memplan_library(MemPlanSimulatorEngine
  Engine/AsyncUnit.cpp
  Engine/Bounds.cpp
  Engine/GlobalChecker.cpp
  Engine/Half.cpp
  Engine/Matrix.cpp
  Engine/Memory.cpp
  Engine/Print.cpp
  Engine/RaceDetector.cpp
  Engine/Requests.cpp
  Engine/Scheduler.cpp
  Engine/SharedChecker.cpp
  Engine/TensorCopy.cpp
  Engine/Texture.cpp
  Engine/Warp.cpp
  Engine/WarpgroupUnit.cpp
  LINK Boost::context
  )

add_memplan_library(MemPlanSimulator
  JIT/BitcodeProgram.cpp
  JIT/Extract.cpp
  JIT/HostCompiler.cpp
  JIT/InlinePTX.cpp
  JIT/Instrument.cpp
  JIT/Intrinsics.cpp
  JIT/Math.cpp
  JIT/Sites.cpp
  MLIR LINK MemPlanSimulatedDriver MemPlanSimulatorEngine
  )
