// Reads one format, named by SLUICE_FUZZED_FORMAT. Whatever opens must survive being simulated,
// written and read again, with the same effects.

#include "engine/analysis/Check.h"
#include "engine/binary/Effects.h"
#include "engine/binary/Export.h"
#include "engine/binary/Import.h"
#include "engine/binary/LittleEndian.h"
#include "engine/binary/Optimize.h"
#include "engine/binary/Txn.h"

#include <llvm/Support/ErrorHandling.h>

using namespace sluice;
using namespace sluice::binary;

namespace {

constexpr Format fuzzed = Format::SLUICE_FUZZED_FORMAT;

/// Random changes would hardly ever get past a header's length and checksum.
void mendHeader(Blob &file) {
  if (fuzzed == Format::Txn && file.size() >= 16 && file[0] <= 1)
    store(file, 12, file.size() / bytesPerWord * bytesPerWord);
  if (fuzzed == Format::Cdo && file.size() >= 20) {
    store(file, 12, file.size() / bytesPerWord - 5);
    store(file, 16, ~(load(file, 0) + load(file, 4) + load(file, 8) + load(file, 12)));
  }
}

void require(bool holds, const char *what) {
  if (!holds)
    llvm::report_fatal_error(what);
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size) {
  Blob file(data, data + size);
  if (size % 8 != 1)
    mendHeader(file);
  if (formatOf(file) != fuzzed)
    return -1;
  const Result<Imported> read = importProgram({{{"fuzzed", file}}});
  if (!read)
    return 0;

  const Program &program = read->program;
  analysis::check(program, {.eventLimit = 2000});
  if (program.sequence) {
    const Result<Txn> again = decodeTxn(*exportSequence(program));
    require(again && !compareEffects(*program.sequence, again->commands), "the TXN changed");
    require(txnSize(optimizedSequence(program)) <= txnSize(*program.sequence), "the TXN grew");
  }
  require(decodeTxn(exportConfiguration(program)).has_value(), "the configuration is unreadable");
  if (fuzzed == Format::Xclbin)
    if (const Result<Blob> copy = rewriteXclbin(file, program))
      require(importProgram({{{"copy", *copy}}}).has_value(), "the copy is unreadable");
  return 0;
}
