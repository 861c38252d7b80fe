add_executable(sluice-opt Main.cpp)
sluice_configure(sluice-opt mlir)
target_link_libraries(sluice-opt PRIVATE sluice_passes MLIRTransforms)
