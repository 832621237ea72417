add_subdirectory(Range)
add_subdirectory(Target)
