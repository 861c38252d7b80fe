#include "engine/target/Text.h"

#include <llvm/ADT/StringExtras.h>

namespace sluice {

std::string plural(std::int64_t count, std::string_view noun) {
  return text("{0} {1}{2}", count, noun, count == 1 ? "" : "s");
}

std::string capitalised(std::string sentence) {
  if (!sentence.empty())
    sentence.front() = llvm::toUpper(sentence.front());
  return sentence;
}

} // namespace sluice
