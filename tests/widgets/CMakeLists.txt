sluice_add_tests(sluice_widgets sluice_test_support)

add_executable(sluice-frame-times FrameTimes.cpp WindowTimes.cpp)
sluice_configure(sluice-frame-times test)
target_link_libraries(sluice-frame-times PRIVATE
  sluice_allocator sluice_window sluice_test_support sluice_benchmark_designs)
