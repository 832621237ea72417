# This archive is linked into every compiled model, so it stands alone.
add_memplan_library(MemPlanRuntime
  Artifact.cpp
  ArtifactFormat.cpp
  Bindings.cpp
  Buffer.cpp
  CApiContext.cpp
  CApiResources.cpp
  Checksum.cpp
  Context.cpp
  CpuDriver.cpp
  Device.cpp
  DeviceCode.cpp
  Driver.cpp
  Graph.cpp
  HostCode.cpp
  InstructionSet.cpp
  Model.cpp
  Print.cpp
  Profile.cpp
  Queue.cpp
  RunOnce.cpp
  Scratch.cpp
  Shape.cpp
  State.cpp
  ThreadPool.cpp
  WeightsFile.cpp
  LINK Threads::Threads ${CMAKE_DL_LIBS}
  )
# Every model carries a copy, and nothing in it is hot.
target_compile_options(MemPlanRuntime PRIVATE
  $<$<NOT:$<CONFIG:Debug>>:-Os> -ffunction-sections -fvisibility-inlines-hidden)

# The files are small, so a unity build takes them all at once.
set_target_properties(MemPlanRuntime PROPERTIES UNITY_BUILD_BATCH_SIZE 0)

# add_memplan_runtime_copy(<target> <flag>...)
# The runtime's objects under other flags, which pass to whatever links them.
function(add_memplan_runtime_copy target)
  get_target_property(sources MemPlanRuntime SOURCES)
  list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/
    REGEX "^[^/]")
  add_library(${target} OBJECT EXCLUDE_FROM_ALL ${sources})
  memplan_set_common_options(${target})
  set_target_properties(${target} PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
  target_compile_options(${target} PUBLIC ${ARGN})
  target_link_options(${target} PUBLIC ${ARGN})
endfunction()
