include(CheckCXXSourceRuns)

# Builds the tests and their own copy of the runtime under `sanitizer`, if it
# works on this machine. Older sanitizers fail at random under wide ASLR.
function(add_runtime_tests target sanitizer)
  add_memplan_unittest(${target} TestKernels.cpp TestModels.cpp ${ARGN}
    LINK MemPlanRuntime MemPlanSimulatedDriver)
  target_compile_options(${target} PRIVATE -O0)

  set(CMAKE_REQUIRED_FLAGS -fsanitize=${sanitizer})
  if(CMAKE_CXX_COMPILER_ID STREQUAL Clang AND NOT CMAKE_CXX_FLAGS MATCHES sanitize
      AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 19)
    check_cxx_source_runs("int main() {}" MEMPLAN_HAS_${sanitizer}_SANITIZER)
  endif()
  if(NOT MEMPLAN_HAS_${sanitizer}_SANITIZER)
    message(NOTICE "${target} will run without -fsanitize=${sanitizer}")
    return()
  endif()
  add_memplan_runtime_copy(${target}Runtime -fsanitize=${sanitizer} -O0 -g1)
  target_link_libraries(${target} PRIVATE ${target}Runtime)
endfunction()

add_runtime_tests(RuntimeTests address
  AlignedAllocatorTest.cpp
  ArtifactTest.cpp
  ContextTest.cpp
  DeploymentTest.cpp
  FaultTest.cpp
  HostMemoryTest.cpp
  )

add_runtime_tests(RuntimeThreadTests thread ThreadTest.cpp)
# ThreadSanitizer cannot start where ASLR is wide and may not be turned off.
set_tests_properties(RuntimeThreadTests PROPERTIES SKIP_REGULAR_EXPRESSION
  "ThreadSanitizer.*(memory mapping|memory layout|ADDR_NO_RANDOMIZE|personality)")
