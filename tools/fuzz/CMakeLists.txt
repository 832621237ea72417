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

# The solver's sources are compiled again, as the fuzzer needs them instrumented.
add_executable(memplan-fuzz-solver EXCLUDE_FROM_ALL SolverFuzzer.cpp)
foreach(library MemPlanRange MemPlanSolver)
  get_target_property(folder ${library} SOURCE_DIR)
  get_target_property(sources ${library} SOURCES)
  list(TRANSFORM sources PREPEND ${folder}/)
  target_sources(memplan-fuzz-solver PRIVATE ${sources})
endforeach()
memplan_set_common_options(memplan-fuzz-solver)
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_options(memplan-fuzz-solver PRIVATE ${sanitizers} -g1)
target_compile_definitions(memplan-fuzz-solver PRIVATE _GLIBCXX_ASSERTIONS)
target_link_options(memplan-fuzz-solver PRIVATE ${sanitizers})
target_link_libraries(memplan-fuzz-solver PRIVATE Threads::Threads)
# The lint reads each source's flags from there, and needs only one set.
set_target_properties(memplan-fuzz-solver PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

add_executable(memplan-fuzz-npy EXCLUDE_FROM_ALL NpyFuzzer.cpp
  ${PROJECT_SOURCE_DIR}/lib/Support/Arrays/Array.cpp
  ${PROJECT_SOURCE_DIR}/lib/Support/Arrays/Npy.cpp)
memplan_set_common_options(memplan-fuzz-npy)
memplan_include_mlir(memplan-fuzz-npy PRIVATE)
target_compile_options(memplan-fuzz-npy PRIVATE ${sanitizers} -g1)
target_compile_definitions(memplan-fuzz-npy PRIVATE _GLIBCXX_ASSERTIONS)
target_link_options(memplan-fuzz-npy PRIVATE ${sanitizers})
target_link_libraries(memplan-fuzz-npy PRIVATE MemPlanRange LLVM)
set_target_properties(memplan-fuzz-npy PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
