find_package(CLI11 REQUIRED)

add_library(sluice_benchmark_designs STATIC Designs.cpp)
sluice_configure(sluice_benchmark_designs plain)
target_link_libraries(sluice_benchmark_designs PRIVATE sluice_document)

add_executable(sluice-benchmark Benchmark.cpp)
sluice_configure(sluice-benchmark plain)
target_link_libraries(sluice-benchmark PRIVATE
  sluice_allocator sluice_benchmark_designs sluice_document CLI11::CLI11)
add_dependencies(sluice-benchmark sluice-cli)

# Only that it runs, and that every design gets its verdict. No test depends on a time.
add_test(NAME benchmark-smoke COMMAND sluice-benchmark --smoke)
