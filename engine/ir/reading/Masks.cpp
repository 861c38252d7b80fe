#include "engine/ir/reading/Masks.h"

#include "engine/ir/Reader.h"
#include "engine/ir/reading/Tokens.h"
#include "engine/target/Text.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>
#include <mlir/AsmParser/AsmParser.h>

namespace sluice::ir {
namespace {

using llvm::StringRef;

constexpr std::size_t maxExpandedBytes = 1 << 20;
/// A standard dialect lets no unregistered op have its name, nor may one have a known op's.
constexpr StringRef unknownPrefix = "unknown.";

bool isOpName(StringRef token) {
  return !token.empty() && llvm::isAlpha(token.front()) && token.contains('.');
}

bool startsLine(StringRef text, std::size_t offset) {
  const StringRef before = text.take_front(offset).rtrim(" \t");
  return before.empty() || before.back() == '\n';
}

/// Where the op that starts with this token ends, before any `loc(...)`. An op's syntax is its own
/// affair, so this goes by how MLIR's printers and people break lines.
std::size_t endOfOp(StringRef text, ByteRange name) {
  ByteRange last = name;
  for (;;) {
    const ByteRange next = tokenAt(text, last.end);
    const StringRef token = slice(text, next);
    if (token.empty() || token == "}" || token == "loc" ||
        (isOpName(token) && slice(text, last) != "="))
      return last.end;
    const bool isOpen = llvm::is_contained({",", ":", "->", "="}, slice(text, last));
    const bool isStatement = StringRef("%^\"#!").contains(token.front()) ||
                             llvm::is_contained({"return", "call", "module"}, token);
    if (!isOpen && isStatement && startsLine(text, next.begin))
      return last.end;
    last = groupAt(text, next.begin);
  }
}

/// The known op whose name is one slip of the hand away, if there is one.
std::optional<StringRef> meantInsteadOf(mlir::MLIRContext &context, StringRef name) {
  for (const mlir::RegisteredOperationName known : context.getRegisteredOperations())
    if (const unsigned slips = known.getStringRef().edit_distance(name, true, 2);
        slips == 1 || (slips == 2 && std::ranges::is_permutation(known.getStringRef(), name)))
      return known.getStringRef();
  return std::nullopt;
}

void blank(std::string &text, ByteRange range) {
  for (std::size_t i = range.begin; i < range.end; ++i)
    if (text[i] != '\n')
      text[i] = ' ';
}

/// `text` with each token replaced by what `replace` gives for it.
std::string withTokens(StringRef text, llvm::function_ref<std::string(StringRef)> replace) {
  std::string result;
  std::size_t copied = 0;
  for (ByteRange token = tokenAt(text, 0); token.size() != 0; token = tokenAt(text, token.end)) {
    result += text.slice(copied, token.begin);
    result += replace(slice(text, token));
    copied = token.end;
  }
  return result;
}

mlir::ParseResult parsePlaceholder(mlir::OpAsmParser &parser, mlir::OperationState &state) {
  const Masks *masks = parser.getContext()->getLoadedDialect<MaskDialect>()->masks;
  return masks ? masks->parse(parser, state) : parser.emitError(parser.getNameLoc(), "is unknown");
}

void printPlaceholder(mlir::Operation *op, mlir::OpAsmPrinter &printer) {
  const auto text = op->getAttrOfType<mlir::StringAttr>(MaskDialect::textAttribute);
  printer << ' ' << withTokens(text.getValue(), [&](StringRef token) {
    unsigned operand = 0;
    if (!token.starts_with("%$") || token.drop_front(2).getAsInteger(10, operand) ||
        operand >= op->getNumOperands())
      return token.str();
    std::string name;
    llvm::raw_string_ostream stream(name);
    printer.printOperand(op->getOperand(operand), stream);
    return name;
  });
}

/// The values that the text names, each of which is in scope where its region holds the user.
class Scope {
public:
  Scope(mlir::ModuleOp module, const SourceMap &map) : m_map(map) {
    const auto add = [&](mlir::ValueRange values) {
      for (mlir::Value value : values)
        if (const std::string name = map.nameOf(value); !name.empty())
          m_values[{value.getParentRegion(), m_names.insert(name).first->first()}] = value;
    };
    module.walk([&](mlir::Block *block) { add(block->getArguments()); });
    module.walk([&](mlir::Operation *op) { add(op->getResults()); });
  }

  mlir::Value find(StringRef name, mlir::Operation *user) const {
    for (mlir::Region *region = user->getParentRegion(); region;
         region = region->getParentRegion()) {
      const mlir::Value value = m_values.lookup({region, name});
      mlir::Operation *definition = value ? value.getDefiningOp() : nullptr;
      // A later value may reuse a name from inside the user's own regions.
      if (value && (!definition || m_map.rangeOf(definition)->end <= m_map.rangeOf(user)->begin))
        return value;
    }
    return {};
  }

private:
  const SourceMap &m_map;
  llvm::StringSet<> m_names;
  llvm::DenseMap<std::pair<mlir::Region *, StringRef>, mlir::Value> m_values;
};

} // namespace

MaskDialect::MaskDialect(mlir::MLIRContext *context)
    : Dialect(getDialectNamespace(), context, mlir::TypeID::get<MaskDialect>()) {
  allowUnknownOperations();
}

std::optional<MaskDialect::ParseOpHook>
MaskDialect::getParseOperationHook(StringRef /*name*/) const {
  return ParseOpHook(parsePlaceholder);
}

llvm::unique_function<void(mlir::Operation *, mlir::OpAsmPrinter &)>
MaskDialect::getOperationPrinter(mlir::Operation *op) const {
  if (!op->hasAttrOfType<mlir::StringAttr>(textAttribute))
    return nullptr;
  return printPlaceholder;
}

bool Masks::learn(mlir::MLIRContext &context, Problem &error, std::size_t offset,
                  std::size_t noteOffset) {
  const StringRef message = error.message;
  if (message.contains("expects different type than prior uses"))
    return correctType(error, offset, noteOffset);
  if (message.contains("not found for custom op") || message.contains("' is unknown"))
    return coverAll(context, error, offset);
  if (message.contains("`sym_name` in property conversion"))
    return quoteSymbolNames();
  // linalg changes from one version of MLIR to the next, and its ops can be done without.
  if (message.starts_with("'linalg."))
    return coverEach(0, {}, unknownPrefix,
                     [](StringRef name) { return name.starts_with("linalg."); });
  // The newest mlir-aie has a stage whose cores name an endpoint, and no port.
  if (message.starts_with("'aie.objectfifo.") && m_text.contains("aie.objectfifo.core_endpoint"))
    return coverEach(0, {}, unknownPrefix, [](StringRef name) {
      return name == "aie.objectfifo.acquire" || name == "aie.objectfifo.release";
    });
  return false;
}

/// Until October 2025 an allocation's name was a reference: ` @name` becomes `"name"`.
bool Masks::quoteSymbolNames() {
  constexpr StringRef key = "sym_name = @";
  bool found = false;
  for (std::size_t at = m_masked.find(key); at != std::string::npos;
       at = m_masked.find(key, at + 1)) {
    const std::size_t sigil = at + key.size() - 1;
    const std::string quoted =
        '"' + slice(m_masked, tokenAt(m_masked, sigil)).drop_front().str() + '"';
    std::ranges::copy(quoted, &m_masked[sigil - 1]);
    found = true;
  }
  return found;
}

bool Masks::coverAll(mlir::MLIRContext &context, Problem &error, std::size_t offset) {
  const ByteRange refused = tokenAt(m_masked, offset);
  const std::string name = slice(m_masked, refused).str();
  const std::string dialect = StringRef(name).split('.').first.str();
  const bool isOurs = llvm::is_contained({"aie", "aiex", "amdaie"}, dialect);
  const bool isKnownDialect =
      static_cast<bool>(context.getDialectRegistry().getDialectAllocator(dialect));
  error.message = sluice::text("there is no op called '{0}'", name);
  if (const auto meant = meantInsteadOf(context, name)) {
    error.message += sluice::text("; did you mean '{0}'?", *meant);
    return false;
  }
  // Cores use ops that some dialects have lost or gained since, and hal is known only in part.
  const bool changes =
      llvm::is_contained({"vector", "math", "linalg", "tensor", "complex", "hal"}, dialect);
  if (!isOpName(name) || (isKnownDialect && !isOurs && !changes))
    return false;
  return coverEach(offset, refused, isKnownDialect && !isOurs ? unknownPrefix : "",
                   [&](StringRef token) {
                     return isKnownDialect ? token == name
                                           : isOpName(token) && token.split('.').first == dialect;
                   });
}

bool Masks::coverEach(std::size_t offset, ByteRange certain, StringRef prefix,
                      llvm::function_ref<bool(StringRef)> matches) {
  bool found = false;
  StringRef previous;
  StringRef beforePrevious;
  for (ByteRange range = tokenAt(m_masked, offset); range.size() != 0;
       range = tokenAt(m_masked, range.end)) {
    const StringRef token = slice(m_masked, range);
    const bool hasResults = previous == "=" && (beforePrevious.starts_with("%"));
    if (range == certain ||
        (matches(token) && (hasResults || (previous != "," && startsLine(m_masked, range.begin))) &&
         slice(m_masked, tokenAt(m_masked, range.end)) != "=")) {
      cover(range, (prefix + token).str());
      range.end = range.begin + 1;
      found = true;
    }
    beforePrevious = std::exchange(previous, token);
  }
  return found;
}

void Masks::cover(ByteRange name, const std::string &opName) {
  const ByteRange whole{name.begin, endOfOp(m_masked, name)};
  Mask mask{whole.end, opName};
  ByteRange last = name;
  for (; last.end < whole.end; last = groupAt(m_masked, last.end))
    if (slice(m_masked, last) == ":")
      mask.signature = {last.end, whole.end};

  // What only wraps the design, such as IREE's hal.executable, is read as a module.
  const StringRef body = slice(m_masked, last);
  const StringRef wrapper = "module";
  if (body.starts_with("{") && last.begin - name.begin >= wrapper.size() &&
      name.size() >= wrapper.size() &&
      (body.contains("aie.device") || body.contains("amdaie.workgroup"))) {
    blank(m_masked, {name.begin, last.begin});
    std::ranges::copy(wrapper, &m_masked[name.begin]);
    return;
  }
  blank(m_masked, whole);
  std::ranges::copy(MaskDialect::opName, &m_masked[name.begin]);
  // A last token lets the parser know where the op ends.
  if (whole.size() > MaskDialect::opName.size())
    m_masked[whole.end - 1] = '?';
  m_masks[name.begin] = std::move(mask);
}

std::string Masks::keyOf(const Mask &mask, std::size_t result) const {
  return sluice::text("{0} {1} {2}", mask.name, result, slice(m_text, mask.signature));
}

bool Masks::correctType(const Problem &error, std::size_t use, std::size_t definition) {
  const auto mask = m_masks.lower_bound(definition);
  if (mask == m_masks.end())
    return false;
  const StringRef results = m_text.slice(lineStartOf(m_text, definition), mask->first);
  if (results.contains('\n') || results.count('=') != 1)
    return false;
  std::size_t inGroup = 0;
  (void)slice(m_text, tokenAt(m_text, use)).split('#').second.getAsInteger(10, inGroup);
  const std::size_t result =
      m_text.slice(lineStartOf(m_text, definition), definition).count(',') + inGroup;
  const StringRef expected =
      StringRef(error.message).split("prior uses: '").second.split("' vs '").first;
  return m_corrections.try_emplace(keyOf(mask->second, result), expected.str()).second;
}

std::string Masks::withoutAliases(StringRef text, int depth) const {
  if (text.find_first_of("#!") == StringRef::npos || depth > maxNesting)
    return text.str();
  if (!m_aliases) {
    m_aliases.emplace();
    for (const StringRef line : llvm::split(m_text, '\n'))
      if (const auto [name, value] = line.split('=');
          line.starts_with("#") || line.starts_with("!"))
        (*m_aliases)[name.trim()] = value.trim();
  }
  std::size_t expanded = 0;
  return withTokens(text, [&](StringRef token) {
    const auto alias = m_aliases->find(token);
    if (alias == m_aliases->end() || expanded > maxExpandedBytes)
      return token.str();
    std::string value = withoutAliases(alias->second, depth + 1);
    expanded += value.size();
    return value;
  });
}

mlir::ParseResult Masks::parse(mlir::OpAsmParser &parser, mlir::OperationState &state) const {
  const auto found = m_masks.find(parser.getNameLoc().getPointer() - m_masked.data());
  if (found == m_masks.end())
    return parser.emitError(parser.getNameLoc(), "is not an op");
  const Mask &mask = found->second;
  (void)parser.parseOptionalQuestion();
  state.name = mlir::OperationName(mask.name, parser.getContext());

  // Most ops write their results' types last. Uses correct the guess where they do not.
  ByteRange list = mask.signature;
  for (ByteRange group = groupAt(m_text, list.begin); group.end < list.end;
       group = groupAt(m_text, group.end))
    if (llvm::is_contained({"->", "to", "into"}, slice(m_text, group)))
      list.begin = group.end;
  if (const ByteRange group = groupAt(m_text, list.begin);
      group.end == list.end && m_text[group.begin] == '(')
    list = {group.begin + 1, group.end - 1};
  const std::vector<ByteRange> written = listIn(m_text, list);

  const mlir::ScopedDiagnosticHandler quiet(parser.getContext(), [](mlir::Diagnostic &) {});
  const std::size_t count = parser.getNumResults();
  if (count > mask.end - found->first)
    return mlir::failure();
  for (std::size_t i = 0; i < count; ++i) {
    std::string spelling = m_corrections.lookup(keyOf(mask, i));
    if (spelling.empty() && written.size() >= count)
      spelling = withoutAliases(slice(m_text, written[written.size() - count + i]));
    std::size_t used = 0;
    const mlir::Type type = mlir::parseType(spelling, parser.getContext(), &used);
    state.addTypes(type ? type : parser.getBuilder().getIndexType());
  }
  state.addAttribute(MaskDialect::textAttribute,
                     parser.getBuilder().getStringAttr(m_text.slice(found->first, mask.end)));
  return mlir::success();
}

void Masks::finish(mlir::ModuleOp module, const SourceMap &map) const {
  const Scope scope(module, map);
  module.walk([&](mlir::Operation *op) {
    const auto original = op->getAttrOfType<mlir::StringAttr>(MaskDialect::textAttribute);
    if (!original || op->isRegistered() || op->getNumOperands() != 0)
      return;
    llvm::SmallVector<mlir::Value> operands;
    const std::string text = withTokens(withoutAliases(original.getValue()), [&](StringRef token) {
      if (!token.starts_with("%"))
        return token.str();
      mlir::Value value = scope.find(token, op);
      value = value ? value : scope.find(token.str() + "#0", op);
      // The op's own values must not clash with the names that a printer gives to others.
      if (!value)
        return "%inner." + token.drop_front().str();
      operands.push_back(value);
      return "%$" + std::to_string(operands.size() - 1);
    });
    op->setOperands(operands);
    op->setAttr(MaskDialect::textAttribute, mlir::StringAttr::get(op->getContext(), text));
  });

  mlir::AttrTypeReplacer replacer;
  replacer.addReplacement([&](mlir::OpaqueAttr attribute) {
    return mlir::OpaqueAttr::get(attribute.getDialectNamespace(),
                                 withoutAliases(attribute.getAttrData()), attribute.getType());
  });
  replacer.recursivelyReplaceElementsIn(module);
}

bool mayUseHardware(mlir::Operation *unknown) {
  const auto isHardware = [](StringRef name) {
    return llvm::is_contained({"aie", "aiex", "amdaie"}, name.trim('"').split('.').first);
  };
  bool found = false;
  unknown->walk([&](mlir::Operation *op) { found |= isHardware(op->getName().getStringRef()); });
  if (const auto text = unknown->getAttrOfType<mlir::StringAttr>(MaskDialect::textAttribute))
    for (ByteRange token = tokenAt(text, 0); token.size() != 0; token = tokenAt(text, token.end))
      found |= isHardware(slice(text, token)) || slice(text, token).ends_with("call");
  return found;
}

} // namespace sluice::ir
