#include "engine/ir/SourceMap.h"

#include "engine/ir/aie/ParseLog.h"
#include "engine/ir/reading/Tokens.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/StringExtras.h>
#include <mlir/AsmParser/AsmParserState.h>

namespace sluice::ir {
namespace {

using llvm::StringRef;

/// The attributes that hold a field in one generation or another.
llvm::SmallVector<StringRef, 2> attributesOf(Field field) {
  switch (field) {
  case Field::Offset:
    return {"offset", "static_offset"};
  case Field::Length:
    return {"len", "static_len"};
  case Field::LockInit:
    return {"init"};
  case Field::LockId:
    return {"lockID"};
  case Field::RepeatCount:
    return {"repeat_count"};
  case Field::BdId:
    return {"bd_id", "id"};
  default:
    return {};
  }
}

FieldToken fieldTokenAt(StringRef text, std::size_t offset) {
  const ByteRange range = tokenAt(text, offset);
  const StringRef token = slice(text, range).ltrim('-');
  if (token.starts_with("%"))
    return {range, Spelling::Value};
  if (token.starts_with("\""))
    return {range, Spelling::Quoted};
  if (token.starts_with("0x"))
    return {range, Spelling::Hexadecimal};
  return {range,
          !token.empty() && llvm::isDigit(token.front()) ? Spelling::Decimal : Spelling::Keyword};
}

std::vector<ByteRange> entriesOf(StringRef text, ByteRange dictionary) {
  return listIn(text, {dictionary.begin + 1, dictionary.end - 1});
}

StringRef keyOf(StringRef text, ByteRange entry) {
  return slice(text, tokenAt(text, entry.begin)).trim('"');
}

bool holdsProperties(StringRef text, ByteRange dictionary) {
  return text[dictionary.begin - 1] == '<';
}

} // namespace

SourceMap::SourceMap(std::string text, const char *parsed, const mlir::AsmParserState &state,
                     const aie::ParseLog &log)
    : m_text(std::move(text)) {
  const auto rangeOfText = [&](llvm::SMRange range) {
    return ByteRange{static_cast<std::size_t>(range.Start.getPointer() - parsed),
                     static_cast<std::size_t>(range.End.getPointer() - parsed)};
  };
  llvm::DenseSet<std::size_t> statements;
  for (const auto &block : state.getBlockDefs()) {
    if (block.definition.loc.isValid() && *block.definition.loc.Start.getPointer() == '^')
      statements.insert((m_labels[block.block] = rangeOfText(block.definition.loc)).begin);
    for (const auto [argument, definition] :
         llvm::zip(block.block->getArguments(), block.arguments))
      if (definition.loc.isValid())
        m_names[argument] = {rangeOfText(definition.loc), -1};
  }
  for (const auto &op : state.getOpDefs()) {
    OpText &entry = m_ops[op.op] = {rangeOfText(op.scopeLoc), rangeOfText(op.loc).begin};
    unsigned end = op.op->getNumResults();
    for (const auto &group : llvm::reverse(op.resultGroups)) {
      const ByteRange name = rangeOfText(group.definition.loc);
      for (unsigned i = group.startIndex; i < end; ++i)
        m_names[op.op->getResult(i)] = {
            name, end - group.startIndex > 1 ? static_cast<int>(i - group.startIndex) : -1};
      end = group.startIndex;
      entry.range.begin = name.begin;
    }
    statements.insert(entry.range.begin);
  }

  // The parser's idea of an op's end is a token out if it ends in a dialect's type or attribute.
  const StringRef masked(parsed, m_text.size());
  for (auto &[op, entry] : m_ops) {
    const std::size_t limit = entry.range.end;
    for (ByteRange group = tokenAt(masked, entry.name); group.size() != 0;) {
      entry.range.end = group.end;
      group = tokenAt(masked, group.end);
      if (slice(masked, group) == "}" || statements.contains(group.begin) ||
          (group.begin >= limit && slice(masked, group) != "<"))
        break;
      group = groupAt(masked, group.begin);
    }
  }

  m_fields.reserve(log.fields.size());
  for (const auto &field : log.fields)
    m_fields.push_back({static_cast<std::size_t>(field.opName - parsed), field.field, field.index,
                        static_cast<std::size_t>(field.token - parsed)});
  std::ranges::sort(m_fields, {}, &FieldStart::opName);
}

std::optional<ByteRange> SourceMap::rangeOf(mlir::Operation *op) const {
  const auto found = m_ops.find(op);
  return found == m_ops.end() ? std::nullopt : std::optional(found->second.range);
}

std::optional<ByteRange> SourceMap::rangeOf(mlir::Block *block) const {
  const auto found = m_labels.find(block);
  return found == m_labels.end() ? std::nullopt : std::optional(found->second);
}

std::string SourceMap::nameOf(mlir::Value value) const {
  const auto found = m_names.find(value);
  if (found == m_names.end())
    return {};
  const auto [range, position] = found->second;
  return std::string(range.in(m_text)) + (position < 0 ? "" : "#" + std::to_string(position));
}

std::optional<FieldToken> SourceMap::find(mlir::Operation *op, Field field, int index) const {
  const auto found = m_ops.find(op);
  if (found == m_ops.end())
    return std::nullopt;
  for (const FieldStart &start :
       std::ranges::equal_range(m_fields, found->second.name, {}, &FieldStart::opName))
    if (start.field == field && start.index == index)
      return fieldTokenAt(m_text, start.begin);

  const auto valueAfter = [&](ByteRange key) {
    return fieldTokenAt(m_text, tokenAt(m_text, key.end).end);
  };
  for (const StringRef name : attributesOf(field))
    if (const auto entry = findAttribute(op, name))
      return valueAfter(tokenAt(m_text, entry->begin));
  if (field != Field::Size && field != Field::Stride)
    return std::nullopt;
  const ByteRange list = findAttribute(op, "dimensions").value_or(ByteRange{});
  for (ByteRange token = tokenAt(m_text, list.begin); token.end < list.end;
       token = tokenAt(m_text, token.end))
    if (slice(m_text, token) == (field == Field::Size ? "size" : "stride") && index-- == 0)
      return valueAfter(token);
  return std::nullopt;
}

std::vector<ByteRange> SourceMap::dictionariesOf(mlir::Operation *op) const {
  std::vector<ByteRange> dictionaries;
  const auto found = m_ops.find(op);
  if (found == m_ops.end())
    return dictionaries;
  const auto isRegion = [&](ByteRange braces) {
    const ByteRange first = tokenAt(m_text, braces.begin + 1);
    const StringRef second = slice(m_text, tokenAt(m_text, first.end));
    if (op->getNumRegions() == 0)
      return false;
    if (StringRef("%^}").contains(m_text[first.begin]))
      return true;
    return second != "=" && second != "," && (second != "}" || slice(m_text, first) == "aie.end");
  };
  const StringRef text = StringRef(m_text).take_front(found->second.range.end);
  for (ByteRange group = groupAt(text, found->second.name); group.size() != 0;
       group = groupAt(text, group.end)) {
    if (slice(text, group).starts_with("<{"))
      dictionaries.push_back(groupAt(text, group.begin + 1));
    else if (text[group.begin] == '{' && !isRegion(group))
      dictionaries.push_back(group);
  }
  return dictionaries;
}

std::optional<ByteRange> SourceMap::findAttribute(mlir::Operation *op, StringRef name) const {
  for (const ByteRange dictionary : dictionariesOf(op))
    for (const ByteRange entry : entriesOf(m_text, dictionary))
      if (keyOf(m_text, entry) == name)
        return entry;
  return std::nullopt;
}

std::optional<ByteRange> SourceMap::findDictionary(mlir::Operation *op) const {
  for (const ByteRange dictionary : dictionariesOf(op))
    if (!holdsProperties(m_text, dictionary))
      return dictionary;
  return std::nullopt;
}

std::vector<StringRef> SourceMap::propertiesOf(mlir::Operation *op) const {
  std::vector<StringRef> names;
  for (const ByteRange dictionary : dictionariesOf(op))
    if (holdsProperties(m_text, dictionary))
      for (const ByteRange entry : entriesOf(m_text, dictionary))
        names.push_back(keyOf(m_text, entry));
  return names;
}

mlir::Operation *SourceMap::opAt(std::size_t offset) const {
  mlir::Operation *innermost = nullptr;
  std::size_t begin = 0;
  for (const auto &[op, entry] : m_ops)
    if (entry.range.begin >= begin && entry.range.begin <= offset && offset < entry.range.end) {
      innermost = op;
      begin = entry.range.begin;
    }
  return innermost;
}

void SourceMap::forget(mlir::Operation *op) {
  op->walk([&](mlir::Block *block) { forgetOnly(block); });
  op->walk([&](mlir::Operation *inner) {
    m_ops.erase(inner);
    for (const mlir::Value result : inner->getResults())
      m_names.erase(result);
  });
}

void SourceMap::forget(mlir::Block *block) {
  for (mlir::Operation &op : *block)
    forget(&op);
  forgetOnly(block);
}

void SourceMap::forgetOnly(mlir::Block *block) {
  m_labels.erase(block);
  for (const mlir::Value argument : block->getArguments())
    m_names.erase(argument);
}

void SourceMap::transfer(mlir::Operation *from, mlir::Operation *to) {
  if (const auto found = m_ops.find(from); found != m_ops.end()) {
    const OpText entry = found->second;
    m_ops[to] = entry;
  }
}

} // namespace sluice::ir
