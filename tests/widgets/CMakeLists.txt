sluice_add_tests(sluice_widgets sluice_test_support)

add_executable(sluice-frame-times FrameTimes.cpp)
sluice_configure(sluice-frame-times qt)
target_link_libraries(sluice-frame-times PRIVATE sluice_widgets)
