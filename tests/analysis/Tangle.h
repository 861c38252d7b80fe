#pragma once

#include <array>
#include <cstdint>
#include <random>
#include <string>

namespace sluice::test {

/// A small design in which anything may use any lock, buffer or BD. It begins as two working
/// pipelines, one of them through a core, and each change tangles it a little further.
class Tangle {
public:
  /// One for each choice in the design. At 0 it is as in the pipelines.
  using Genes = std::array<std::uint8_t, 320>;

  [[nodiscard]] Tangle changed(std::mt19937 &random) const;
  [[nodiscard]] std::string ir() const;

private:
  Genes m_genes{};
};

} // namespace sluice::test
