// Takes text through the whole pipeline, as the window does with every keystroke.

#include "engine/binary/Blob.h"
#include "engine/document/Export.h"
#include "engine/document/Snapshot.h"

#include <condition_variable>
#include <mutex>
#include <thread>

using namespace sluice;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size) {
  // A design may rightly take long. Cancelling it keeps the pace, and a hang still shows.
  std::stop_source tooSlow;
  const std::jthread timer([&](const std::stop_token &done) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, done, std::chrono::seconds(1),
                                           [] { return false; });
    tooSlow.request_stop();
  });
  const document::SnapshotPtr snapshot = document::analyse(
      {.bytes = std::string(binary::charsOf({data, size}))}, {}, tooSlow.get_token());
  if (!tooSlow.stop_requested())
    for (const auto format : {document::ExportFormat::Txn, document::ExportFormat::Config})
      std::ignore = document::exportBytes(*snapshot, format);
  return 0;
}
