#pragma once

#include "engine/binary/Export.h"
#include "tests/binary/Samples.h"
#include "tests/support/Support.h"

namespace sluice::test {

/// What aiecc would make of `ir`, but for the program of its core (0,2).
inline std::string compiled(const std::string &ir) {
  Program program = checkText(ir)->program;
  program.configurations[0].cores.clear();
  addCompiledCore(program.configurations[0], {0, 2});
  return std::string(binary::charsOf(*binary::exportXclbin(program)));
}

} // namespace sluice::test
