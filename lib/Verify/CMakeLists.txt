# The verifier must not share the planner's mistakes, so it links neither the
# analyses nor the solver.
add_memplan_library(MemPlanVerify
  Bounds.cpp
  ChooseIndexWidth.cpp
  Contents.cpp
  Descriptors.cpp
  Divergence.cpp
  Effects.cpp
  FlowGraph.cpp
  InPlace.cpp
  IndexRanges.cpp
  IndexWidth.cpp
  Kernels.cpp
  Multiples.cpp
  Program.cpp
  Races.cpp
  Ranges.cpp
  Slots.cpp
  StateTree.cpp
  Tokens.cpp
  Transfers.cpp
  Verify.cpp
  Views.cpp
  MLIR LINK MemPlanDialect MemPlanTarget
  )
