add_subdirectory(Packaging)
add_subdirectory(Runner)
