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
  const auto [head, otherHead] =
      std::mismatch(before.begin(), before.end(), after.begin(), after.end());
  const auto [tail, otherTail] = std::mismatch(before.rbegin(), std::reverse_iterator(head),
                                               after.rbegin(), std::reverse_iterator(otherHead));
  return {head - before.begin(), tail.base() - head, otherTail.base() - otherHead};
}

/// A file's exact bytes beside the text that an editor shows for them. The text has no byte-order
/// mark, ends its lines with "\n", and has U+FFFD for whatever a text document would not keep.
class SourceText {
public:
  explicit SourceText(std::string bytes = {});

  [[nodiscard]] const std::string &bytes() const { return m_bytes; }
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

  std::string m_bytes;
  QString m_shown;
  std::vector<Anchor> m_anchors;
};

} // namespace sluice::widgets
