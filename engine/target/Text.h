#pragma once

#include <llvm/Support/FormatVariadic.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace sluice {

namespace detail {
template <typename T>
decltype(auto) printable(const T &value) {
  if constexpr (requires { toString(value); })
    return toString(value);
  else if constexpr (requires { value.count + 0; })
    return std::int64_t{value.count};
  else if constexpr (std::is_enum_v<T>)
    return static_cast<std::int64_t>(value);
  else
    return value;
}
} // namespace detail

/// llvm::formatv that also takes IDs, quantities and anything with a toString().
template <typename... Values>
std::string text(const char *pattern, const Values &...values) {
  return llvm::formatv(pattern, detail::printable(values)...).str();
}

/// "1 word", "2 words".
std::string plural(std::int64_t count, std::string_view noun);

std::string capitalised(std::string sentence);

} // namespace sluice
