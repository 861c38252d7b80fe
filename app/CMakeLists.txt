# The allocator of the programs and their benchmarks. A sanitizer brings its own.
add_library(sluice_allocator INTERFACE)
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  find_library(JEMALLOC_LIBRARY jemalloc REQUIRED)
  target_sources(sluice_allocator INTERFACE Allocator.cpp)
  target_link_libraries(sluice_allocator INTERFACE ${JEMALLOC_LIBRARY})
endif()

add_subdirectory(cli)
add_subdirectory(opt)
add_subdirectory(window)

# The runner is a project of its own, so that users can build it against their XRT.
include(runner/FindXrt.cmake)
if(XRT_INCLUDE_DIR AND XRT_LIBRARY)
  add_subdirectory(runner)
  set_target_properties(sluice-runner PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/sluice)
  # Whoever can run a design needs it.
  add_dependencies(sluice_device sluice-runner)
else()
  message(WARNING "XRT was not found, so sluice-runner is not built and nothing can be run")
endif()
