sluice_add_tests(sluice_test_support sluice_reference)
target_sources(MutationTest PRIVATE Mutations.cpp Tangle.cpp)
target_sources(VerdictTest PRIVATE VerdictCases.cpp)
set_property(TEST MutationTest APPEND PROPERTY ENVIRONMENT SLUICE_CORPUS=${SLUICE_CORPUS})
