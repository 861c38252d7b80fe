#include "engine/binary/Blob.h"
#include "engine/document/HostBuffers.h"

#include <llvm/Support/ErrorHandling.h>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size) {
  const auto memory = sluice::document::decodeHostBuffer(sluice::binary::charsOf({data, size}), {});
  if (memory && memory->bytes.size() > size)
    llvm::report_fatal_error("more bytes came out than went in");
  return 0;
}
