#include "engine/fit/Directives.h"

#include <algorithm>
#include <array>

namespace sluice::fit {
namespace {

constexpr std::array<std::string_view, 4> strategyNames{"auto", "fold", "finite", "reset"};
constexpr std::array<std::string_view, 2> waitNames{"token", "poll"};

template <typename Enum>
std::optional<Enum> parse(const auto &names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end())
    return std::nullopt;
  return static_cast<Enum>(found - names.begin());
}

} // namespace

std::string toString(Strategy strategy) { return std::string(strategyNames[raw(strategy)]); }

std::string toString(WaitKind kind) { return std::string(waitNames[raw(kind)]); }

std::optional<Strategy> parseStrategy(std::string_view name) {
  return parse<Strategy>(strategyNames, name);
}

std::optional<WaitKind> parseWaitKind(std::string_view name) {
  return parse<WaitKind>(waitNames, name);
}

void Directives::forgetSilentChains() {
  std::erase_if(
      chains, [](const auto &chain) { return !chain.second.isActive() && !chain.second.strategy; });
}

bool Directives::isActive() const {
  return std::ranges::any_of(chains, [](const auto &chain) { return chain.second.isActive(); }) ||
         std::ranges::any_of(tasks,
                             [](const auto &tile) { return tile.second.fold || tile.second.mend; });
}

} // namespace sluice::fit
