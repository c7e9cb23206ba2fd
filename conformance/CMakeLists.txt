add_subdirectory(random)
