# libFuzzer targets for Sluice's own readers. The asan preset links them:
#
#   ninja -C build-asan fuzzers
#   tests/fuzz/run.sh build-asan SECONDS [FOLDER...]
if(NOT CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  # Other builds only compile them, for the warnings and clang-tidy.
  add_library(sluice_fuzz_targets OBJECT FuzzBinary.cpp FuzzIr.cpp FuzzNpy.cpp)
  sluice_configure(sluice_fuzz_targets plain)
  set_source_files_properties(FuzzBinary.cpp PROPERTIES COMPILE_DEFINITIONS SLUICE_FUZZED_FORMAT=Txn)
  return()
endif()

add_custom_target(fuzzers DEPENDS sluice-cli)
function(sluice_add_fuzzer name source library)
  add_executable(fuzz-${name} ${source})
  target_link_libraries(fuzz-${name} PRIVATE ${library})
  target_compile_definitions(fuzz-${name} PRIVATE ${ARGN})
  target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
  set_target_properties(fuzz-${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  add_dependencies(fuzzers fuzz-${name})
endfunction()

foreach(format Txn Cdo Pdi Xclbin)
  string(TOLOWER ${format} name)
  sluice_add_fuzzer(${name} FuzzBinary.cpp sluice_analysis SLUICE_FUZZED_FORMAT=${format})
  target_link_libraries(fuzz-${name} PRIVATE sluice_binary)
endforeach()
sluice_add_fuzzer(npy FuzzNpy.cpp sluice_document)
sluice_add_fuzzer(ir FuzzIr.cpp sluice_document)
