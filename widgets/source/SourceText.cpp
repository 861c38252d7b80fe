#include "widgets/source/SourceText.h"

#include <llvm/Support/ConvertUTF.h>

#include <algorithm>

namespace sluice::widgets {
namespace {

constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";

struct Character {
  char32_t shown;
  std::size_t bytes;
};

bool needsDecoding(char byte) { return byte == '\r' || static_cast<unsigned char>(byte) >= 0x80; }

/// QTextDocument turns these into line or frame boundaries.
bool isStructural(char32_t code) {
  return code == '\r' || code == QChar::LineSeparator || code == QChar::ParagraphSeparator ||
         code == 0xFDD0 || code == 0xFDD1;
}

Character firstCharacter(std::string_view bytes) {
  if (bytes.starts_with("\r\n"))
    return {'\n', 2};
  const auto *begin = reinterpret_cast<const llvm::UTF8 *>(bytes.data());
  const auto *next = begin;
  llvm::UTF32 code = 0;
  if (llvm::convertUTF8Sequence(&next, begin + bytes.size(), &code, llvm::strictConversion) !=
      llvm::conversionOK)
    return {QChar::ReplacementCharacter, 1};
  return {isStructural(code) ? char32_t{QChar::ReplacementCharacter} : char32_t{code},
          static_cast<std::size_t>(next - begin)};
}

} // namespace

ByteChange changeBetween(std::string_view before, std::string_view after) {
  const auto [at, removed, inserted] = differenceOf(before, after);
  return {std::size_t(at), std::size_t(removed), std::string(after.substr(at, inserted))};
}

int lineBreaksIn(std::string_view text) {
  int count = 0;
  for (std::size_t at = 0; (at = text.find('\n', at)) != std::string_view::npos; ++at)
    ++count;
  return count;
}

std::size_t skipLines(std::string_view text, int count, std::size_t from) {
  for (; count > 0 && from < text.size(); --count)
    from = std::min(text.find('\n', from), text.size() - 1) + 1;
  return from;
}

int firstChangedLine(std::string_view before, std::string_view after) {
  return 1 + lineBreaksIn(before.substr(0, differenceOf(before, after).at));
}

SourceText::SourceText(std::string_view file, std::size_t from, std::size_t until)
    : m_bytes(file.substr(from, until - from)),
      m_endsLinesWithReturn(file.substr(0, skipLines(file, 1)).ends_with("\r\n")) {
  std::string_view rest = m_bytes;
  if (from == 0 && rest.starts_with(byteOrderMark))
    rest.remove_prefix(byteOrderMark.size());
  m_shown.reserve(std::ssize(rest));
  while (true) {
    m_anchors.push_back({m_shown.size(), m_bytes.size() - rest.size()});
    const auto plain = std::ranges::find_if(rest, needsDecoding) - rest.begin();
    m_shown += QLatin1String(QByteArrayView(rest).first(plain));
    rest.remove_prefix(plain);
    if (rest.empty())
      return;
    const Character character = firstCharacter(rest);
    m_shown += QStringView(QChar::fromUcs4(character.shown));
    rest.remove_prefix(character.bytes);
  }
}

std::size_t SourceText::byteAt(qsizetype position) const {
  const Anchor &anchor = *--std::ranges::upper_bound(m_anchors, position, {}, &Anchor::position);
  return anchor.byte + (position - anchor.position);
}

qsizetype SourceText::positionAt(std::size_t byte) const {
  const auto next = std::ranges::upper_bound(m_anchors, byte, {}, &Anchor::byte);
  if (next == m_anchors.begin())
    return 0;
  const Anchor &anchor = next[-1];
  return std::min(anchor.position + static_cast<qsizetype>(byte - anchor.byte),
                  next == m_anchors.end() ? m_shown.size() : next->position - 1);
}

std::string SourceText::bytesFor(const QString &edited) const {
  auto [at, removed, inserted] = differenceOf(m_shown, edited);
  // A change that starts or ends inside a surrogate pair takes the whole pair.
  if (at > 0 && m_shown[at - 1].isHighSurrogate())
    --at, ++removed, ++inserted;
  if (at + removed < m_shown.size() && m_shown[at + removed].isLowSurrogate())
    ++removed, ++inserted;

  QString replacement = edited.mid(at, inserted);
  if (m_endsLinesWithReturn)
    replacement.replace('\n', "\r\n");
  const std::size_t from = byteAt(at);
  return std::string(m_bytes).replace(from, byteAt(at + removed) - from, replacement.toStdString());
}

} // namespace sluice::widgets
