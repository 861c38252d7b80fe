sluice_add_tests(sluice_test_support)
add_dependencies(CliTest sluice-cli)
