#include "tests/reference/Reference.h"

#include "engine/target/Text.h"
#include "tests/reference/Hardware.h"

#include <algorithm>
#include <functional>

namespace sluice::reference {
namespace {

/// Always steps the first agent that can go on, and now and then moves one elsewhere in the order.
/// That keeps an agent far behind for long, which uniform choices never would.
class Scheduler {
public:
  Scheduler(Hardware &hardware, std::function<bool()> firmware, std::uint32_t seed)
      : m_hardware(hardware), m_stepsPerShuffle(std::array{1'000'000, 2000, 100, 3}[seed % 4]) {
    for (Hardware::CoreState &core : hardware.cores())
      add([&] { return hardware.step(core); });
    m_firmware = std::move(firmware);
    // Each extreme of the firmware's speed is tried often.
    m_firmwareSpeed = static_cast<Speed>(seed % 3);
    if (m_firmwareSpeed == Speed::Random)
      add(m_firmware);
  }

  bool step() {
    for (; m_channels < m_hardware.channels().size(); ++m_channels)
      add([this, &channel = m_hardware.channels()[m_channels]] {
        return m_hardware.step(channel);
      });
    auto &random = m_hardware.random();
    if (!m_agents.empty() && random() % m_stepsPerShuffle == 0)
      std::swap(m_agents[random() % m_agents.size()], m_agents[random() % m_agents.size()]);
    if (m_firmwareSpeed == Speed::Fastest && m_firmware())
      return true;
    // An array that runs for ever must not starve the others.
    constexpr int stepsPerTurn = 50'000;
    if (++m_steps % stepsPerTurn == 0) {
      std::ranges::shuffle(m_agents, random);
      if (m_firmware())
        return true;
    }
    return std::ranges::any_of(m_agents, [](const auto &agent) { return agent(); }) || m_firmware();
  }

private:
  enum class Speed : std::uint8_t { Fastest, Slowest, Random };

  void add(std::function<bool()> agent) {
    m_agents.insert(m_agents.begin() + m_hardware.random()() % (m_agents.size() + 1),
                    std::move(agent));
  }

  Hardware &m_hardware;
  std::function<bool()> m_firmware;
  Speed m_firmwareSpeed;
  std::vector<std::function<bool()>> m_agents;
  std::size_t m_channels = 0;
  int m_stepsPerShuffle;
  std::int64_t m_steps = 0;
};

/// Unknown bytes have no value to compare.
HostBuffers normalised(HostBuffers buffers) {
  for (auto &[argument, memory] : buffers)
    for (std::size_t at = 0; at < memory.bytes.size(); ++at)
      memory.bytes[at] *= memory.known[at];
  std::erase_if(buffers, [](const auto &entry) { return entry.second.bytes.empty(); });
  return buffers;
}

} // namespace

Run run(const Program &program, const sim::Settings &settings, std::uint32_t seed) {
  Run result;
  Hardware hardware(program, settings, seed, result);
  const Commands &sequence = *program.sequence;
  std::size_t next = 0;
  const auto firmware = [&] {
    if (next == sequence.size() || !hardware.step(sequence[next]))
      return false;
    ++next;
    return true;
  };
  Scheduler scheduler(hardware, firmware, seed);

  constexpr std::int64_t mostSteps = 200'000'000;
  for (int dispatch = 0; dispatch < settings.dispatches && !result.failure; ++dispatch) {
    hardware.host().clear();
    if (!settings.inputs.empty())
      hardware.host() =
          settings.inputs[std::min<std::size_t>(dispatch, settings.inputs.size() - 1)];
    next = 0;
    for (std::int64_t steps = 0; next < sequence.size() && !result.failure; ++steps)
      if ((!scheduler.step() || steps == mostSteps) && !result.failure)
        result.failure =
            text("dispatch {0} hung at line {1}", dispatch + 1, sequence[next].location.line);
    if (result.failure)
      break;
    result.outputs.push_back(normalised(hardware.host()));
    // The next dispatch may start at once; after the last there is time to see what was unfinished.
    constexpr int stepsAfterwards = 100'000;
    if (dispatch + 1 < settings.dispatches)
      continue;
    for (int steps = 0; steps < stepsAfterwards && scheduler.step();)
      ++steps;
    if (!result.failure && normalised(hardware.host()) != result.outputs.back())
      result.failure = "an output was written after the sequence had ended";
  }
  return result;
}

Run tryToBreak(const Program &program, const sim::Settings &settings, int seeds) {
  Run first = run(program, settings, 0);
  for (int seed = 1; seed < seeds && !first.failure; ++seed) {
    Run other = run(program, settings, seed);
    if (!other.failure && other.outputs != first.outputs)
      other.failure = "the outputs depend on the timing";
    if (other.failure)
      return other;
  }
  return first;
}

} // namespace sluice::reference
