add_memplan_unittest(TargetTests
  TargetTest.cpp
  MLIR LINK MemPlanTarget
  )
if(MEMPLAN_CUDA_ROOT)
  target_include_directories(TargetTests SYSTEM PRIVATE
    ${MEMPLAN_CUDA_ROOT}/include)
endif()
