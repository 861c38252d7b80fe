#pragma once

#include <QString>

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace sluice::widgets {

/// The one stretch in which two sequences differ: `removed` items at `at` became `inserted` others.
struct Difference {
  std::ptrdiff_t at = 0;
  std::ptrdiff_t removed = 0;
  std::ptrdiff_t inserted = 0;

  [[nodiscard]] bool isEmpty() const { return removed == 0 && inserted == 0; }
};

template <typename Sequence>
Difference differenceOf(const Sequence &before, const Sequence &after) {
  // Whole blocks are compared many bytes at a time.
  constexpr std::ptrdiff_t block = 4096;
  const std::ptrdiff_t shared = std::min(std::ssize(before), std::ssize(after));
  const auto *oldEnd = before.data() + before.size();
  const auto *newEnd = after.data() + after.size();
  std::ptrdiff_t head = 0;
  std::ptrdiff_t tail = 0;
  for (const std::ptrdiff_t step : {block, std::ptrdiff_t{1}})
    while (head + step <= shared &&
           std::equal(before.data() + head, before.data() + head + step, after.data() + head))
      head += step;
  for (const std::ptrdiff_t step : {block, std::ptrdiff_t{1}})
    while (head + tail + step <= shared &&
           std::equal(oldEnd - tail - step, oldEnd - tail, newEnd - tail - step))
      tail += step;
  return {head, std::ssize(before) - head - tail, std::ssize(after) - head - tail};
}

/// `removed` bytes at `at` give way to `inserted`.
struct ByteChange {
  std::size_t at = 0;
  std::size_t removed = 0;
  std::string inserted;

  [[nodiscard]] bool isEmpty() const { return removed == 0 && inserted.empty(); }
};

/// The least that turns `before` into `after`.
ByteChange changeBetween(std::string_view before, std::string_view after);

int lineBreaksIn(std::string_view text);
/// Where the line after `count` line breaks begins, or the end of the text.
std::size_t skipLines(std::string_view text, int count, std::size_t from = 0);
/// The first line, from 1, in which two texts differ.
int firstChangedLine(std::string_view before, std::string_view after);

/// The exact bytes of some lines of a file, beside the text that an editor shows for them. The text
/// has no byte-order mark, ends its lines with "\n", and has U+FFFD for whatever a text document
/// would not keep.
class SourceText {
public:
  /// `file` outlives this. Lines begin at `from` and `until`. Other byte positions count from
  /// `from`.
  explicit SourceText(std::string_view file, std::size_t from = 0,
                      std::size_t until = std::string_view::npos);

  [[nodiscard]] std::string_view bytes() const { return m_bytes; }
  [[nodiscard]] const QString &shown() const { return m_shown; }

  [[nodiscard]] std::size_t byteAt(qsizetype position) const;
  [[nodiscard]] qsizetype positionAt(std::size_t byte) const;

  /// The bytes for `edited`, a changed copy of shown(). Those outside the change are kept as they
  /// are, and new lines end as the file's first does.
  [[nodiscard]] std::string bytesFor(const QString &edited) const;

private:
  /// From here to the next anchor, all characters but the last are one byte each.
  struct Anchor {
    qsizetype position;
    std::size_t byte;
  };

  std::string_view m_bytes;
  bool m_endsLinesWithReturn;
  QString m_shown;
  std::vector<Anchor> m_anchors;
};

} // namespace sluice::widgets
