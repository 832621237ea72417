add_subdirectory(Range)
add_subdirectory(Solver)
add_subdirectory(Dialect)
add_subdirectory(Pipelines)
