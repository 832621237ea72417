# libFuzzer targets, built only by name.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  return()
endif()

add_memplan_runtime_copy(MemPlanFuzzedRuntime -O1 -g1
  -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
add_executable(memplan-fuzz-artifact EXCLUDE_FROM_ALL)
memplan_configure_target(memplan-fuzz-artifact ArtifactFuzzer.cpp
  LINK MemPlanFuzzedRuntime)
target_link_options(memplan-fuzz-artifact PRIVATE -fsanitize=fuzzer)
