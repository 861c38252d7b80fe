find_package(Threads REQUIRED)
find_package(tl-expected REQUIRED)
find_package(MLIR REQUIRED CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)
find_package(Qt6 6.4 REQUIRED COMPONENTS Widgets Concurrent PrintSupport Test)
find_package(QCustomPlotQt6 REQUIRED)

list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)

add_link_options(LINKER:--as-needed LINKER:--gc-sections)

# Debian's static MLIR libraries name libLLVM.so, which takes 11 ms to load at every start. Point
# them at the static LLVM libraries, of which the linker keeps only what is used.
get_directory_property(mlirLibraries IMPORTED_TARGETS)
list(FILTER mlirLibraries INCLUDE REGEX "^MLIR")
foreach(library IN LISTS mlirLibraries)
  get_property(dependencies TARGET ${library} PROPERTY INTERFACE_LINK_LIBRARIES)
  list(TRANSFORM dependencies REPLACE "^LLVM$" "LLVMCore;LLVMAsmParser;LLVMBitReader;LLVMBitWriter")
  set_property(TARGET ${library} PROPERTY INTERFACE_LINK_LIBRARIES ${dependencies})
endforeach()

# Qt 6.4's moc cannot parse <concepts>, which it skips unless it is told the language version.
set(CMAKE_AUTOMOC_COMPILER_PREDEFINES OFF)
# Qt Test defines two paths that differ for each test, which would keep tests from sharing a
# precompiled header. Tests run in the source folder instead.
set_target_properties(Qt6::Test PROPERTIES INTERFACE_COMPILE_DEFINITIONS QT_TESTLIB_LIB)
