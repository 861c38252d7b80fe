sluice_add_tests(sluice_test_support sluice_test_generator)
target_sources(PeerTest PRIVATE Compiler.cpp)

# PeerTest skips the cases of a compiler that it is not given, and those of the corpus likewise.
set(SLUICE_PEER_2026_03 "" CACHE PATH "The folder of aie-opt and aie-translate of March 2026")
set(SLUICE_PEER_2026_08 "" CACHE PATH "The folder of aie-opt and aie-translate of August 2026")
foreach(option SLUICE_PEER_2026_03 SLUICE_PEER_2026_08 SLUICE_CORPUS)
  if(${option})
    set_property(TEST PeerTest APPEND PROPERTY ENVIRONMENT ${option}=${${option}})
  endif()
endforeach()
