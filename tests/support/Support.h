#pragma once

#include "engine/document/Snapshot.h"

#include <QByteArray>
#include <QTest>

#include <filesystem>
#include <string>
#include <string_view>

namespace sluice::test {

/// Ends the test program if the file is missing. Tests run in the source folder.
std::string contentsOf(const std::filesystem::path &path);

document::SnapshotPtr checkText(std::string ir, document::Options options = {});
document::SnapshotPtr checkFile(const std::filesystem::path &path, document::Options options = {});
/// resources/examples/NAME.mlir.
document::SnapshotPtr checkExample(std::string_view name, document::Options options = {});

/// The verdict and every problem, for a failure's message.
QByteArray summaryOf(const document::Snapshot &snapshot);

/// The first with that code, or null.
const Problem *findProblem(const document::Snapshot &snapshot, std::string_view code);

/// `text` with its first `from` replaced. Ends the test program if there is none.
std::string replaced(std::string text, std::string_view from, std::string_view to);

/// The line on which `needle` first stands, or 0.
int lineOf(std::string_view text, std::string_view needle);

} // namespace sluice::test

/// Fails the test, showing the problems, unless a SnapshotPtr has this verdict.
#define VERIFY_VERDICT(snapshot, expected)                                                         \
  do {                                                                                             \
    const sluice::document::SnapshotPtr &verified = (snapshot);                                    \
    QVERIFY2(verified->report.verdict == (expected), sluice::test::summaryOf(*verified));          \
  } while (false)

/// Fails the test, showing the problem, unless a Result holds a value.
#define VERIFY_OK(result)                                                                          \
  do {                                                                                             \
    const auto &verified = (result);                                                               \
    QVERIFY2(verified.has_value(), verified ? "" : verified.error().message.c_str());              \
  } while (false)
