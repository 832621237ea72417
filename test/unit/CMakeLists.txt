add_subdirectory(Range)
add_subdirectory(Target)
add_subdirectory(Simulator)
add_subdirectory(Solver)
