add_memplan_library(MemPlanDialect
  Attributes.cpp
  BufferOps.cpp
  DescriptorOps.cpp
  Diagnostics.cpp
  Dialect.cpp
  ForeignOps.cpp
  GroupOps.cpp
  Layout.cpp
  OpChecks.cpp
  PoolOps.cpp
  Pools.cpp
  Records.cpp
  VerifyAttributes.cpp
  MLIR LINK MemPlanRange MemPlanTarget
  )
