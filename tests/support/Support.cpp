#include "tests/support/Support.h"

#include "engine/document/Files.h"

#include <algorithm>

namespace sluice::test {
namespace {

template <typename T>
T orAbort(Result<T> result) {
  if (!result)
    qFatal("%s", result.error().message.c_str());
  return std::move(*result);
}

} // namespace

std::string contentsOf(const std::filesystem::path &path) {
  return orAbort(document::readFile(path));
}

document::SnapshotPtr checkText(std::string ir, document::Options options) {
  return document::analyse({.path = "test.mlir", .bytes = std::move(ir)}, std::move(options));
}

document::SnapshotPtr checkFile(const std::filesystem::path &path, document::Options options) {
  return document::analyse(orAbort(document::readSource(path)), std::move(options));
}

document::SnapshotPtr checkExample(std::string_view name, document::Options options) {
  return checkFile("resources/examples/" + std::string(name) + ".mlir", std::move(options));
}

QByteArray summaryOf(const document::Snapshot &snapshot) {
  std::string summary = toString(snapshot.report.verdict) + '\n';
  for (const Problem &problem : snapshot.report.problems)
    summary += document::describe(problem, snapshot);
  return QByteArray::fromStdString(summary);
}

const Problem *findProblem(const document::Snapshot &snapshot, std::string_view code) {
  const Problems &problems = snapshot.report.problems;
  const auto found =
      std::ranges::find(problems, code, [](const Problem &problem) { return problem.kind.code; });
  return found == problems.end() ? nullptr : &*found;
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  const std::size_t position = text.find(from);
  if (position == std::string::npos)
    qFatal("the text has no '%s'", std::string(from).c_str());
  return text.replace(position, from.size(), to);
}

int lineOf(std::string_view text, std::string_view needle) {
  const std::size_t position = text.find(needle);
  if (position == std::string_view::npos)
    return 0;
  return 1 + static_cast<int>(std::ranges::count(text.substr(0, position), '\n'));
}

} // namespace sluice::test
