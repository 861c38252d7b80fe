#include "engine/ir/reading/Tokens.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <map>

namespace sluice::ir {
namespace {

bool isNameCharacter(char c) { return llvm::isAlnum(c) || c == '_' || c == '.' || c == '$'; }

} // namespace

ByteRange tokenAt(llvm::StringRef text, std::size_t offset) {
  const std::size_t size = text.size();
  while (offset < size) {
    if (llvm::isSpace(text[offset]))
      ++offset;
    else if (text.substr(offset).starts_with("//"))
      offset = std::min(text.find_first_of("\r\n", offset), size);
    else
      break;
  }
  if (offset >= size)
    return {size, size};

  const char first = text[offset];
  std::size_t end = offset + 1;
  if (first == '"') {
    while (end < size && text[end] != '"' && text[end] != '\n')
      end += text[end] == '\\' ? 2 : 1;
    return {offset, std::min(end + 1, size)};
  }
  if (text.substr(offset).starts_with("->"))
    return {offset, offset + 2};
  const bool isLocal = first == '%' || first == '^';
  const bool isNegative = first == '-' && end < size && llvm::isDigit(text[end]);
  if (isLocal || isNegative || first == '#' || first == '!' || first == '@' ||
      isNameCharacter(first))
    while (end < size && (isNameCharacter(text[end]) || (isLocal && text[end] == '-') ||
                          (first == '%' && text[end] == '#')))
      ++end;
  return {offset, end};
}

ByteRange groupAt(llvm::StringRef text, std::size_t offset) {
  const ByteRange first = tokenAt(text, offset);
  const std::size_t kind = first.size() == 1 ? llvm::StringRef("([{<").find(text[first.begin]) : 4;
  if (kind >= 4)
    return first;
  // The half-open range `[0, 16)` ends at a parenthesis, so square and round brackets count alike.
  const bool isRound = kind < 2;
  const llvm::StringRef openers = isRound ? "([" : llvm::StringRef("{<").substr(kind - 2, 1);
  const llvm::StringRef closers = isRound ? ")]" : llvm::StringRef("}>").substr(kind - 2, 1);
  ByteRange token = first;
  for (int depth = 1; depth > 0 && token.size() != 0;) {
    token = tokenAt(text, token.end);
    if (token.size() == 1)
      depth += static_cast<int>(openers.contains(text[token.begin])) -
               static_cast<int>(closers.contains(text[token.begin]));
  }
  return {first.begin, token.end};
}

std::vector<ByteRange> listIn(llvm::StringRef text, ByteRange range) {
  text = text.take_front(range.end);
  std::vector<ByteRange> parts;
  bool continues = false;
  for (ByteRange group = groupAt(text, range.begin); group.size() != 0;
       group = groupAt(text, group.end)) {
    if (slice(text, group) == ",")
      continues = false;
    else if (std::exchange(continues, true))
      parts.back().end = group.end;
    else
      parts.push_back(group);
  }
  return parts;
}

std::size_t lineStartOf(llvm::StringRef text, std::size_t offset) {
  return text.take_front(offset).rfind('\n') + 1;
}

llvm::StringRef indentAt(llvm::StringRef text, std::size_t offset) {
  return text.drop_front(lineStartOf(text, offset)).take_while([](char c) {
    return c == ' ' || c == '\t';
  });
}

std::optional<std::size_t> bareLineEnd(llvm::StringRef text, std::size_t offset) {
  const std::size_t end = std::min(text.find_first_of("\r\n", offset), text.size());
  const llvm::StringRef rest = text.slice(offset, end).ltrim();
  return rest.empty() || rest.starts_with("//") ? std::optional(end) : std::nullopt;
}

std::vector<ByteRange> partsOf(llvm::StringRef text, ByteRange op) {
  std::vector<ByteRange> parts;
  bool inResults = text[op.begin] == '%';
  for (ByteRange part = groupAt(text, op.begin); part.begin < op.end && slice(text, part) != "loc";
       part = groupAt(text, part.end)) {
    if (!inResults)
      parts.push_back(part);
    inResults &= slice(text, part) != "=";
  }
  return parts;
}

std::string applied(std::string_view text, TextChanges changes) {
  std::multimap<std::pair<std::size_t, std::size_t>, std::string> sorted;
  for (TextChange &change : changes)
    sorted.emplace(std::pair(change.range.begin, change.range.end), std::move(change.replacement));
  std::string result;
  result.reserve(text.size());
  std::size_t copied = 0;
  for (const auto &[range, replacement] : sorted) {
    if (range.first > copied)
      result += text.substr(copied, range.first - copied);
    result += replacement;
    copied = std::max(copied, range.second);
  }
  return result.append(text.substr(copied));
}

} // namespace sluice::ir
