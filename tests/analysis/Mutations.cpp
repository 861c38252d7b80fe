#include "tests/analysis/Mutations.h"

#include "engine/target/Text.h"

#include <algorithm>
#include <functional>
#include <random>

namespace sluice::test {
namespace {

class Mutator {
public:
  Mutator(Mutant &mutant, std::uint32_t seed)
      : m_intervenes(mutant.intervenes), m_configuration(mutant.program.configurations.front()),
        m_sequence(*mutant.program.sequence), m_random(seed) {}

  std::optional<std::string> apply() {
    constexpr std::array slips{
        &Mutator::dropWait,       &Mutator::dropRelease,   &Mutator::dropAcquire,
        &Mutator::dropTokenRoute, &Mutator::changeLength,  &Mutator::changeLength,
        &Mutator::changeLock,     &Mutator::changeLock,    &Mutator::reuseId,
        &Mutator::moveWait,       &Mutator::changeRelease, &Mutator::moveCommand,
        &Mutator::changeRuns,     &Mutator::restartCore,   &Mutator::restartChannel,
        &Mutator::rearmLock,      &Mutator::reload};
    return (this->*slips[m_random() % slips.size()])();
  }

private:
  using Change = std::optional<std::string>;

  /// A random command of this kind that `suits`, or null.
  template <typename Action>
  Command *pick(const std::function<bool(const Action &)> &suits = [](const Action &) {
    return true;
  }) {
    std::vector<Command *> candidates;
    for (Commands *commands : {&m_configuration.setup, &m_sequence})
      for (Command &command : *commands)
        if (const auto *action = std::get_if<Action>(&command.action); action && suits(*action))
          candidates.push_back(&command);
    return candidates.empty() ? nullptr : candidates[m_random() % candidates.size()];
  }

  Change changeBd(const char *what, const std::function<bool(const Bd &)> &suits,
                  const std::function<void(Bd &)> &change) {
    Command *command =
        pick<cmd::WriteBd>([&](const cmd::WriteBd &write) { return suits(*write.bd); });
    if (!command)
      return std::nullopt;
    auto &write = std::get<cmd::WriteBd>(command->action);
    Bd bd = *write.bd;
    change(bd);
    write.bd = std::make_shared<const Bd>(bd);
    return text("{0} of BD {1} of {2} on line {3}", what, write.id, write.tile,
                command->location.line);
  }

  Change dropWait() {
    const Command *wait = pick<cmd::Sync>();
    if (!wait)
      return std::nullopt;
    const int line = wait->location.line;
    m_sequence.erase(m_sequence.begin() + (wait - m_sequence.data()));
    return text("dropped the wait on line {0}", line);
  }

  Change dropRelease() {
    return changeBd(
        "dropped the release", [](const Bd &bd) { return bd.release.has_value(); },
        [](Bd &bd) { bd.release.reset(); });
  }

  Change changeRelease() {
    return changeBd(
        "raised the release", [](const Bd &bd) { return bd.release.has_value(); },
        [](Bd &bd) { ++bd.release->value; });
  }

  Change dropAcquire() {
    return changeBd(
        "dropped the acquire", [](const Bd &bd) { return bd.acquire.has_value(); },
        [](Bd &bd) { bd.acquire.reset(); });
  }

  Change changeLength() {
    return changeBd(
        "changed the length", [](const Bd &bd) { return bd.length > Words(1); },
        [&](Bd &bd) {
          const std::int64_t words = bd.length.count;
          bd.length = Words(std::array{words - 1, words + 1, words / 2, words * 2}[m_random() % 4]);
        });
  }

  Change dropTokenRoute() {
    const Command *wait = pick<cmd::Sync>();
    if (!wait)
      return std::nullopt;
    const TileId shim{std::get<cmd::Sync>(wait->action).channel.tile.column, 0};
    constexpr std::uint32_t masterSouth0 = 0x3F008;
    m_configuration.routing.registers.erase(addressOf(shim, masterSouth0));
    return text("dropped the token route of {0}", shim);
  }

  Change changeLock() {
    Command *command = pick<cmd::SetLock>();
    if (!command)
      return std::nullopt;
    auto &set = std::get<cmd::SetLock>(command->action);
    set.value += set.value > 0 && m_random() % 2 == 0 ? -1 : 1;
    return text("started {0} at {1}", set.lock, set.value);
  }

  /// Gives a transfer of the sequence the ID of an earlier one on its tile.
  Change reuseId() {
    const std::size_t index = m_random() % m_sequence.size();
    auto *write = std::get_if<cmd::WriteBd>(&m_sequence[index].action);
    if (!write)
      return std::nullopt;
    for (std::size_t earlier = index; earlier-- > 0;) {
      const auto *other = std::get_if<cmd::WriteBd>(&m_sequence[earlier].action);
      if (!other || other->tile != write->tile || other->id == write->id || m_random() % 3 == 0)
        continue;
      for (Command &later : std::span(m_sequence).subspan(index)) {
        if (auto *push = std::get_if<cmd::Push>(&later.action);
            push && push->channel.tile == write->tile && push->first == write->id) {
          push->first = other->id;
          break;
        }
      }
      write->id = other->id;
      return text("reused BD {0} on line {1}", other->id, m_sequence[index].location.line);
    }
    return std::nullopt;
  }

  /// Moves a wait up past some commands.
  Change moveWait() {
    const Command *wait = pick<cmd::Sync>();
    if (!wait || wait == m_sequence.data())
      return std::nullopt;
    const auto from = m_sequence.begin() + (wait - m_sequence.data());
    const auto distance =
        1 + static_cast<std::ptrdiff_t>(m_random() %
                                        std::min<std::ptrdiff_t>(from - m_sequence.begin(), 6));
    const int line = wait->location.line;
    std::rotate(from - distance, from, from + 1);
    return text("moved the wait on line {0} up by {1}", line, distance);
  }

  /// Moves any command but a BD's, in either direction.
  Change moveCommand() {
    const auto from =
        m_sequence.begin() + static_cast<std::ptrdiff_t>(m_random() % m_sequence.size());
    if (std::holds_alternative<cmd::WriteBd>(from->action))
      return std::nullopt;
    const Command moved = std::move(*from);
    m_sequence.erase(from);
    return insert(text("moved line {0}", moved.location.line), {moved});
  }

  Change changeRuns() {
    Command *command = pick<cmd::Push>();
    if (!command)
      return std::nullopt;
    auto &push = std::get<cmd::Push>(command->action);
    push.runs += push.runs > 1 && m_random() % 2 == 0 ? -1 : 1;
    return text("ran the task on line {0} {1} times", command->location.line, push.runs);
  }

  Change insert(const std::string &what, const Commands &commands) {
    const auto at = static_cast<std::ptrdiff_t>(m_random() % (m_sequence.size() + 1));
    m_sequence.insert(m_sequence.begin() + at, commands.begin(), commands.end());
    return text("{0} before command {1}", what, at);
  }

  Change intervene(const std::string &what, const Commands &commands) {
    m_intervenes = true;
    return insert(what, commands);
  }

  Change restartCore() {
    if (m_configuration.cores.empty())
      return std::nullopt;
    using Control = reg::CoreControl;
    const Control control{m_configuration.cores[m_random() % m_configuration.cores.size()].tile};
    return intervene(text("restarted the core of {0}", control.tile),
                     {{cmd::Write{addressOf(control), Control::reset.mask()}},
                      {cmd::Write{addressOf(control), Control::enable.mask()}}});
  }

  Change restartChannel() {
    const Command *command = pick<cmd::Push>(
        [](const cmd::Push &push) { return push.channel.tile.kind() != TileKind::Shim; });
    if (!command)
      return std::nullopt;
    const reg::ChannelControl control{std::get<cmd::Push>(command->action).channel};
    const std::uint32_t reset = reg::ChannelControl::reset.mask();
    return intervene(text("restarted {0}", control.channel),
                     {{cmd::MaskWrite{addressOf(control), reset, reset}},
                      {cmd::MaskWrite{addressOf(control), 0, reset}},
                      *command});
  }

  Change rearmLock() {
    const Command *command = pick<cmd::SetLock>();
    if (!command)
      return std::nullopt;
    return intervene(text("set {0} again", std::get<cmd::SetLock>(command->action).lock),
                     {*command});
  }

  Change reload() { return intervene("reloaded", {{cmd::LoadPdi{ConfigurationIndex{0}}}}); }

  bool &m_intervenes;
  Configuration &m_configuration;
  Commands &m_sequence;
  std::mt19937 m_random;
};

} // namespace

std::optional<Mutant> mutate(const Program &program, std::uint32_t seed) {
  if (program.sequence->empty())
    return std::nullopt;
  Mutant mutant{program};
  const auto change = Mutator(mutant, seed).apply();
  if (!change)
    return std::nullopt;
  mutant.change = *change;
  return mutant;
}

} // namespace sluice::test
