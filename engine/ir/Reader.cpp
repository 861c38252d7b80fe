#include "engine/ir/Reader.h"

#include "engine/ir/Dialects.h"
#include "engine/ir/Locations.h"
#include "engine/ir/ProblemKinds.h"
#include "engine/ir/aie/Dialect.h"
#include "engine/ir/reading/Masks.h"
#include "engine/ir/reading/Normalise.h"
#include "engine/ir/reading/Tokens.h"
#include "engine/target/Text.h"

#include <llvm/Support/SourceMgr.h>
#include <mlir/AsmParser/AsmParser.h>
#include <mlir/AsmParser/AsmParserState.h>
#include <mlir/IR/Verifier.h>
#include <mlir/Parser/Parser.h>

namespace sluice::ir {
namespace {

using llvm::StringRef;

constexpr StringRef byteOrderMark = "\xEF\xBB\xBF";
/// Each attempt gets past one more unknown dialect, op or type of result.
constexpr int maxAttempts = 200;

SourceLocation placeOf(StringRef text, std::size_t offset) {
  return {static_cast<int>(text.take_front(offset).count('\n')) + 1,
          static_cast<int>(offset - lineStartOf(text, offset)) + 1};
}

/// What one pass over the bytes, outside strings and comments, finds out.
struct Survey {
  bool hasLocations = false;
  bool hasProperties = false;
  bool hasAliases = false;
  /// Where each banner of an IR dump starts.
  std::vector<std::size_t> dumps;
};

/// The parser recurses once for each bracket, so their depth is checked before it runs.
Result<Survey> survey(StringRef text) {
  Survey found;
  int depth = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char previous = i == 0 ? '\n' : text[i - 1];
    switch (text[i]) {
    case '"':
      i = tokenAt(text, i).end - 1;
      break;
    case '/':
      if (text.substr(i).starts_with("// -----// IR Dump"))
        found.dumps.push_back(i);
      if (text.substr(i).starts_with("//"))
        i = std::min(text.find('\n', i), text.size());
      break;
    case '#':
      found.hasAliases |= previous == '\n';
      break;
    case '(':
      found.hasLocations |= previous == 'c' && text.take_front(i).ends_with("loc") &&
                            !text.take_front(i).ends_with("alloc");
      [[fallthrough]];
    case '{':
      found.hasProperties |= previous == '<' && text[i] == '{';
      [[fallthrough]];
    case '[':
    case '<':
      if (++depth > maxNesting)
        return fail(problem::inputTooLarge,
                    sluice::text("brackets are nested more than {0} deep", maxNesting),
                    placeOf(text, i));
      break;
    case '>':
    case ')':
    case '}':
    case ']':
      depth = std::max(depth - (previous == '-' && text[i] == '>' ? 0 : 1), 0);
      break;
    case '=':
      depth -= previous == '<' ? 1 : 0;
      break;
    case '\x1B':
      return fail(problem::syntax,
                  "the text holds a terminal's colour codes; write the IR to a file instead of "
                  "copying it from the screen",
                  placeOf(text, i));
    case '\0':
      return fail(problem::syntax,
                  text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") || i < 2
                      ? "this is binary data or UTF-16 text; save the IR as UTF-8"
                      : "this is binary data, not IR",
                  placeOf(text, i));
    default:
      break;
    }
  }
  return found;
}

/// Why a text without a design has none, where its words show it.
std::optional<std::string> stageOf(StringRef text) {
  if (text.contains("aie.device") || text.contains("amdaie."))
    return std::nullopt;
  if (text.contains("import ") && text.contains("def "))
    return "this is a Python program; pass the MLIR that it prints, or the aie.mlir in its build "
           "folder";
  if (text.contains("air.herd") || text.contains("air.launch") || text.contains("air.channel"))
    return "this is AIR, which has no DMA schedule yet; pass the npu.*.mlir that aircc leaves in "
           "air_project";
  if (text.contains("aie.tile"))
    return "these ops are in no aie.device, which to mlir-aie means a Versal device; put them in "
           "aie.device(npu1) or aie.device(npu2)";
  for (const char *early :
       {"linalg.", "tensor.", "stream.", "flow.", "hal.", "tosa.", "stablehlo.", "torch."})
    if (text.contains(early))
      return "this IR is from before the work was mapped to the array; pass a later dump, which "
             "has "
             "an aie.device or an amdaie.workgroup";
  return std::nullopt;
}

/// "name (design.py:11:4)", or as much of it as the location has.
std::string originOf(mlir::Location location) {
  std::string place;
  if (const auto file = location->findInstanceOf<mlir::FileLineColRange>())
    place = text("{0}:{1}:{2}", file.getFilename().getValue(), file.getStartLine(),
                 file.getStartColumn());
  const auto name = location->findInstanceOf<mlir::NameLoc>();
  if (!name)
    return place;
  return place.empty() ? name.getName().str() : text("{0} ({1})", name.getName().getValue(), place);
}

class Reading {
public:
  Reading(StringRef text, const ReadOptions &options, Source &source)
      : m_text(text), m_options(options), m_source(source), m_masked(text), m_masks(text, m_masked),
        m_start(text.starts_with(byteOrderMark) ? byteOrderMark.size() : 0) {
    m_buffers.AddNewSourceBuffer(
        llvm::MemoryBuffer::getMemBuffer(StringRef(m_masked).drop_front(m_start), bufferName), {});
  }

  Result<void> run(const Survey &found) {
    Problems earlier;
    if (found.dumps.size() > 1) {
      std::replace_if(
          &m_masked[m_start], &m_masked[found.dumps.back()], [](char c) { return c != '\n'; }, ' ');
      earlier.push_back(
          {problem::severalDumps,
           text("the file holds {0} IR dumps; this one, the last, was read", found.dumps.size()),
           placeOf(m_text, found.dumps.back())});
    }
    for (int attempt = 1;; ++attempt) {
      m_source.problems = earlier;
      Result<void> done = readOnce(found);
      if (done)
        return done;
      Problem &error = done.error();
      const std::size_t note =
          error.notes.empty() ? m_text.size() : offsetOf(error.notes.front().location);
      if (attempt == maxAttempts ||
          !m_masks.learn(*m_source.context, error, offsetOf(error.location), note))
        return done;
    }
  }

private:
  static constexpr StringRef bufferName = "input";

  Result<void> readOnce(const Survey &found) {
    const bool needsMap = m_options.mapSource || found.hasLocations || found.hasProperties ||
                          found.hasAliases || !m_masks.empty();
    if (Result<void> parsed = parse(needsMap); !parsed)
      return parsed;
    if (m_state) {
      m_source.map.emplace(m_text.str(), m_masked.data(), *m_state, m_log);
      if (found.hasLocations)
        relocate();
      if (!m_masks.empty() || found.hasAliases)
        m_masks.finish(*m_source.module, *m_source.map);
    }
    return check();
  }

  /// Runs a step that reports by diagnostics, and gives its first error.
  Result<void> attempt(llvm::function_ref<mlir::LogicalResult()> step) {
    Problems errors;
    const ProblemCollector collector(*m_source.context, errors, problem::syntax);
    if (mlir::succeeded(step()))
      return {};
    return errors.empty() ? fail(problem::syntax, "the file cannot be read", {1, 1})
                          : tl::unexpected(std::move(errors.front()));
  }

  Result<void> parse(bool withState) {
    mlir::MLIRContext &context = *m_source.context;
    m_log = {.recordsFields = m_options.mapSource};
    if (withState)
      m_state.emplace();
    auto *dialect = context.getLoadedDialect<aie::AieDialect>();
    auto *placeholders = context.getLoadedDialect<MaskDialect>();
    dialect->parseLog = &m_log;
    placeholders->masks = &m_masks;
    mlir::Block block;
    auto parsed = attempt([&] {
      return mlir::parseAsmSourceFile(m_buffers, &block, mlir::ParserConfig(&context, false),
                                      m_state ? &*m_state : nullptr);
    });
    dialect->parseLog = nullptr;
    placeholders->masks = nullptr;
    if (!parsed)
      return parsed;

    auto only =
        llvm::hasSingleElement(block) ? llvm::dyn_cast<mlir::ModuleOp>(block.front()) : nullptr;
    if (only) {
      only->remove();
      m_source.module = only;
    } else {
      m_source.module =
          mlir::ModuleOp::create(mlir::FileLineColLoc::get(&context, bufferName, 1, 1));
      m_source.module->getBody()->getOperations().splice(m_source.module->getBody()->end(),
                                                         block.getOperations());
    }
    return {};
  }

  std::size_t offsetOf(SourceLocation location) {
    const llvm::SMLoc place = m_buffers.FindLocForLineAndColumn(1, location.line, location.column);
    return place.isValid() ? place.getPointer() - m_masked.data() : m_text.size();
  }

  /// Puts every op back at its place in the text, and keeps what its `loc(...)` said.
  void relocate() {
    const auto isOurs = [](mlir::Location location) {
      const auto file = location->findInstanceOf<mlir::FileLineColRange>();
      return file && file.getFilename() == bufferName;
    };
    for (const auto &definition : m_state->getOpDefs()) {
      mlir::Operation *op = definition.op;
      if (isOurs(op->getLoc()))
        continue;
      const auto [line, column] = m_buffers.getLineAndColumn(definition.loc.Start);
      if (std::string origin = originOf(op->getLoc()); !origin.empty())
        m_source.origins[{static_cast<int>(line), static_cast<int>(column)}] = std::move(origin);
      op->setLoc(mlir::FileLineColLoc::get(op->getContext(), bufferName, line, column));
      const std::string name =
          op->getNumResults() == 1 ? m_source.map->nameOf(op->getResult(0)) : "";
      if (name.size() > 1 && !llvm::isDigit(name[1]))
        op->setLoc(named(StringRef(name).drop_front(), op->getLoc()));
    }
    m_source.module->walk([&](mlir::Block *block) {
      for (mlir::BlockArgument argument : block->getArguments())
        if (!isOurs(argument.getLoc()))
          argument.setLoc(block->getParentOp()->getLoc());
    });
  }

  Result<void> check() {
    const mlir::WalkResult search =
        m_source.module->walk<mlir::WalkOrder::PreOrder>([](mlir::Operation *op) {
          const mlir::OperationName name = op->getName();
          const bool isDesign =
              name.getStringRef() == "aie.device" || name.getDialectNamespace() == "amdaie";
          return isDesign ? mlir::WalkResult::interrupt() : mlir::WalkResult::advance();
        });
    if (!search.wasInterrupted())
      return fail(problem::noDesign,
                  "there is no aie.device or amdaie.workgroup in the file; pass the IR that goes "
                  "to aiecc, or a dump of IREE's after iree-amdaie-assign-packet-ids",
                  {1, 1});
    if (auto normalised = attempt([&] { return normalise(m_source, m_log, m_options.compiler); });
        !normalised)
      return normalised;

    auto verified = attempt([&] { return mlir::verify(*m_source.module); });
    if (verified || verified.error().kind == problem::syntax || !m_options.keepBroken)
      return verified;
    m_source.problems.push_back(verified.error());
    return {};
  }

  StringRef m_text;
  const ReadOptions &m_options;
  Source &m_source;
  std::string m_masked;
  Masks m_masks;
  std::size_t m_start;
  llvm::SourceMgr m_buffers;
  aie::ParseLog m_log;
  std::optional<mlir::AsmParserState> m_state;
};

/// The text with a line feed for each carriage return that ends a line by itself, if it has one.
std::optional<std::string> withLineFeeds(StringRef text) {
  std::optional<std::string> changed;
  for (std::size_t first = text.find('\r'); first != StringRef::npos;) {
    const std::size_t end = std::min(text.find_first_not_of('\r', first), text.size());
    if (!text.substr(end).starts_with("\n")) {
      if (!changed)
        changed = text.str();
      changed->replace(first, end - first, end - first, '\n');
    }
    first = text.find('\r', end);
  }
  return changed;
}

Result<void> readInto(Source &source, StringRef text, const ReadOptions &options) {
  if (text.size() > maxTextBytes)
    return fail(problem::inputTooLarge,
                sluice::text("the file is larger than {0} MiB, the most IR that Sluice reads",
                             maxTextBytes >> 20),
                {1, 1});
  const std::optional<std::string> relined = withLineFeeds(text);
  if (relined)
    text = *relined;
  const auto found = survey(text);
  if (!found)
    return tl::unexpected(found.error());
  if (auto stage = stageOf(text))
    return fail(problem::noDesign, std::move(*stage), {1, 1});
  return Reading(text, options, source).run(*found);
}

} // namespace

void Source::citeOrigins(Problems &cited) const {
  for (Problem &problem : cited)
    if (const auto origin = origins.find(problem.location); origin != origins.end()) {
      std::string message = "generated from " + origin->second;
      if (std::ranges::find(problem.notes, message, &Note::message) == problem.notes.end())
        problem.notes.push_back({std::move(message), problem.location});
    }
}

Source read(std::string_view text, const ReadOptions &options) {
  Source source{createContext()};
  if (auto result = readInto(source, text, options); !result) {
    source.module = nullptr;
    source.map.reset();
    source.problems = {std::move(result.error())};
  }
  if (!options.mapSource)
    source.map.reset();
  source.citeOrigins(source.problems);
  return source;
}

} // namespace sluice::ir
