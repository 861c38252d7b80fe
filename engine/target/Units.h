#pragma once

#include <compare>
#include <cstdint>
#include <limits>

namespace sluice {

/// A count with a unit. Only counts of the same unit can be added or compared.
template <typename Unit>
struct Quantity {
  std::int64_t count = 0;

  constexpr Quantity() = default;
  constexpr explicit Quantity(std::int64_t value) : count(value) {}

  constexpr auto operator<=>(const Quantity &) const = default;
  constexpr Quantity operator+(Quantity other) const { return Quantity(count + other.count); }
  constexpr Quantity operator-(Quantity other) const { return Quantity(count - other.count); }
  constexpr Quantity operator*(std::int64_t factor) const { return Quantity(count * factor); }
  constexpr Quantity &operator+=(Quantity other) { return *this = *this + other; }
  constexpr Quantity &operator-=(Quantity other) { return *this = *this - other; }
};

using Bytes = Quantity<struct ByteUnit>;
/// 32-bit words, the grain of every DMA address, length and step.
using Words = Quantity<struct WordUnit>;
/// Array clock cycles.
using Cycles = Quantity<struct CycleUnit>;

inline constexpr int bytesPerWord = 4;
/// The time of something that has not happened.
inline constexpr Cycles never{std::numeric_limits<std::int64_t>::max()};

constexpr Bytes toBytes(Words words) { return Bytes(words.count * bytesPerWord); }
/// Rounds towards zero.
constexpr Words toWords(Bytes bytes) { return Words(bytes.count / bytesPerWord); }

} // namespace sluice
