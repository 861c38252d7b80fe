add_library(sluice_test_generator STATIC Generator.cpp Trial.cpp)
sluice_configure(sluice_test_generator plain)
target_link_libraries(sluice_test_generator PUBLIC sluice_document sluice_reference)

sluice_add_tests(sluice_test_support sluice_test_generator)

add_executable(fit-benchmark Benchmark.cpp)
sluice_configure(fit-benchmark plain)
set_target_properties(fit-benchmark PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_link_libraries(fit-benchmark PRIVATE sluice_test_generator)
