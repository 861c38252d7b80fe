#include "engine/ir/Locations.h"

#include <llvm/ADT/StringExtras.h>
#include <mlir/IR/BuiltinAttributes.h>
#include <mlir/IR/Operation.h>

namespace sluice::ir {
namespace {

/// One line of printable text, without the parser's "custom op" before an op's name.
std::string messageOf(const mlir::Diagnostic &diagnostic) {
  constexpr std::size_t longest = 400;
  const std::string whole = diagnostic.str();
  llvm::StringRef line = llvm::StringRef(whole).split('\n').first;
  if (line.consume_front("custom op ")) {
    const auto [name, rest] = line.split(' ');
    if (rest.starts_with(name))
      line = rest;
  }
  return line.size() > longest ? line.take_front(longest).str() + "..." : line.str();
}

Problem problemOf(mlir::Diagnostic &diagnostic, ProblemKind kind) {
  if (const auto &metadata = diagnostic.getMetadata(); metadata.size() == 2)
    kind = {metadata[0].getAsString(), static_cast<Verdict>(metadata[1].getAsInteger())};
  Problem problem{kind, messageOf(diagnostic), locationOf(diagnostic.getLocation())};
  for (const mlir::Diagnostic &note : diagnostic.getNotes())
    problem.notes.push_back({messageOf(note), locationOf(note.getLocation())});
  return problem;
}

} // namespace

SourceLocation locationOf(mlir::Location location) {
  auto place = llvm::dyn_cast<mlir::FileLineColRange>(location);
  if (!place)
    place = location->findInstanceOf<mlir::FileLineColRange>();
  if (!place)
    return {};
  return {static_cast<int>(place.getStartLine()), static_cast<int>(place.getStartColumn())};
}

SourceLocation locationOf(mlir::Operation *op) { return locationOf(op->getLoc()); }

llvm::StringRef nameOf(mlir::Value value) {
  const auto name = llvm::dyn_cast<mlir::NameLoc>(value.getLoc());
  return name ? name.getName().getValue() : "";
}

mlir::Location named(llvm::StringRef name, mlir::Location location) {
  if (const auto old = llvm::dyn_cast<mlir::NameLoc>(location))
    location = old.getChildLoc();
  return mlir::NameLoc::get(mlir::StringAttr::get(location.getContext(), name), location);
}

mlir::InFlightDiagnostic emitProblem(mlir::Location location, ProblemKind kind) {
  mlir::InFlightDiagnostic diagnostic = mlir::emitError(location);
  auto &metadata = diagnostic.getUnderlyingDiagnostic()->getMetadata();
  metadata.emplace_back(llvm::StringRef(kind.code));
  metadata.emplace_back(static_cast<std::int64_t>(kind.verdict));
  return diagnostic;
}

ProblemCollector::ProblemCollector(mlir::MLIRContext &context, Problems &problems, ProblemKind kind)
    : m_handler(&context, [&problems, kind](mlir::Diagnostic &diagnostic) {
        if (diagnostic.getSeverity() == mlir::DiagnosticSeverity::Error)
          problems.push_back(problemOf(diagnostic, kind));
      }) {}

} // namespace sluice::ir
