#include "engine/fit/Proof.h"

#include "engine/analysis/Resets.h"
#include "engine/binary/RegisterWrites.h"
#include "engine/fit/Expand.h"
#include "engine/fit/Fold.h"
#include "engine/fit/ProblemKinds.h"
#include "engine/program/Addressing.h"
#include "engine/program/routing/Router.h"
#include "engine/target/Text.h"

#include <llvm/ADT/STLExtras.h>

#include <deque>

namespace sluice::fit {
namespace {

/// Of the comparison of one channel.
constexpr std::int64_t maxSteps = std::int64_t{1} << 27;

/// What a configuration's folds and moves change without changing what a channel does.
struct Renaming {
  std::map<ChannelId, ChannelId> channels;
  std::map<LockId, int> lockParts;
  /// The senders whose TLAST counts, after moving.
  std::set<ChannelId> framed;
  /// By where a buffer started, its size and its new address.
  std::map<std::pair<TileId, Bytes>, std::pair<Bytes, Bytes>, std::greater<>> buffers;

  [[nodiscard]] ChannelId of(ChannelId channel) const {
    return channels.contains(channel) ? channels.at(channel) : channel;
  }
  [[nodiscard]] Bytes of(TileId tile, Bytes address) const {
    const auto buffer = buffers.lower_bound(std::pair(tile, address));
    if (buffer == buffers.end() || buffer->first.first != tile)
      return address;
    const auto [size, start] = buffer->second;
    const Bytes within = address - buffer->first.second;
    return within < size ? start + within : address;
  }
  [[nodiscard]] int partsOf(LockId lock) const {
    return lockParts.contains(lock) ? lockParts.at(lock) : 1;
  }
};

Renaming renamingOf(const Program &program, int configuration, const Directives &directives) {
  StaticChains statics(program, configuration, directives);
  Problems ignored;
  Renaming renaming{reshape(statics, directives, ignored), statics.lockParts};
  for (const Flow &flow : statics.rest.flows)
    if (const ChannelId sender{flow.source.tile, Direction::MM2S, flow.source.port.lane};
        flow.source == endpointOf(sender) && statics.isFramed(sender))
      renaming.framed.insert(sender);
  for (const auto &[before, after] :
       llvm::zip(program.configurations[configuration].buffers, statics.rest.buffers))
    if (before.address != after.address)
      renaming.buffers[{before.tile, before.address}] = {before.size, after.address};
  return renaming;
}

/// A command, or one word of it, that neither prepares, starts nor awaits a task.
struct Effect {
  std::size_t kind;
  Address address;
  std::uint32_t value;
  std::uint32_t mask;

  bool operator==(const Effect &) const = default;
};

/// What the commands of one epoch ask for. Moments are positions in `entries`.
struct Ledger {
  struct Task {
    Chain chain;
    std::size_t pushedAt;
    std::optional<std::size_t> provenAt;
  };
  /// A channel from one of its resets to the next.
  using Life = std::pair<ChannelId, int>;
  struct TaskIndex {
    Life life;
    std::size_t task;
  };
  struct Push : TaskIndex {};
  struct Wait : TaskIndex {};
  struct Entry {
    std::variant<Effect, Push, Wait> what;
    SourceLocation location;
  };

  std::map<Life, std::vector<Task>> tasks;
  std::vector<Entry> entries;
};

class Bookkeeper {
public:
  explicit Bookkeeper(const Renaming &renaming) : m_renaming(renaming) {}

  void enter(const Command &command);

  Ledger ledger;

private:
  [[nodiscard]] Ledger::Life lifeOf(ChannelId channel) {
    return {m_renaming.of(channel), m_resets[channel]};
  }
  bool enterPush(const cmd::Push &push, SourceLocation location);
  void enterWait(const Ledger::TaskIndex &index, SourceLocation location);
  void enterWrite(cmd::MaskWrite write, SourceLocation location);

  const Renaming &m_renaming;
  BdTable m_table;
  std::map<ChannelId, int> m_resets;
  std::map<ChannelId, std::deque<Ledger::TaskIndex>> m_tokens;
};

void Bookkeeper::enter(const Command &command) {
  const SourceLocation location = command.location;
  const auto other = [&](Address address, std::uint32_t value, std::uint32_t mask) {
    ledger.entries.push_back({Effect{command.action.index(), address, value, mask}, location});
  };
  m_table.apply(command);
  if (const auto *push = std::get_if<cmd::Push>(&command.action);
      push && enterPush(*push, location))
    return;
  if (const auto *sync = std::get_if<cmd::Sync>(&command.action)) {
    for (const ChannelId channel : channelsOf(*sync)) {
      if (auto &tokens = m_tokens[channel]; tokens.empty()) {
        other(addressOf(reg::ChannelQueue{channel}), 0, 0);
      } else {
        enterWait(tokens.front(), location);
        tokens.pop_front();
      }
    }
  } else if (const std::optional<sim::QueuePoll> queue = queuePollOf(command)) {
    const Ledger::Life life = lifeOf(queue->channel);
    if (const std::size_t over = queue->tasksOver(std::ssize(ledger.tasks[life])); over > 0)
      enterWait({life, over - 1}, location);
  } else if (const auto *poll = std::get_if<cmd::Poll>(&command.action)) {
    other(poll->address, poll->value, poll->mask);
  } else if (const auto *verbatim = std::get_if<cmd::Verbatim>(&command.action)) {
    for (const std::uint32_t word : verbatim->words)
      other({}, word, 0);
  } else if (!std::holds_alternative<cmd::WriteBd>(command.action)) {
    binary::forEachWrite(command,
                         [&](const cmd::MaskWrite &write) { enterWrite(write, location); });
  }
  if (const std::optional<ChannelId> reset = analysis::resetBy(command.action).channel)
    ++m_resets[*reset];
}

/// False if its BDs are not known. No remedy touches such a task.
bool Bookkeeper::enterPush(const cmd::Push &push, SourceLocation location) {
  std::optional<Chain> chain = m_table.chainOf(push, location);
  if (!chain)
    return false;
  m_table.finish(push.channel.tile, *chain);
  for (Link &link : chain->links)
    link.bd.address = m_renaming.of(link.bd.memory, link.bd.address);
  std::vector<Ledger::Task> &tasks = ledger.tasks[lifeOf(push.channel)];
  const Ledger::TaskIndex index{lifeOf(push.channel), tasks.size()};
  tasks.push_back({std::move(*chain), ledger.entries.size()});
  ledger.entries.push_back({Ledger::Push{index}, location});
  if (push.token)
    m_tokens[push.channel].push_back(index);
  return true;
}

void Bookkeeper::enterWait(const Ledger::TaskIndex &index, SourceLocation location) {
  for (Ledger::Task &task :
       llvm::reverse(std::span(ledger.tasks[index.life]).first(index.task + 1))) {
    if (task.provenAt)
      break;
    task.provenAt = ledger.entries.size();
  }
  ledger.entries.push_back({Ledger::Wait{index}, location});
}

void Bookkeeper::enterWrite(cmd::MaskWrite write, SourceLocation location) {
  const Register target = registerAt(write.address);
  if (std::holds_alternative<reg::BdWord>(target) ||
      (std::holds_alternative<reg::ChannelControl>(target) &&
       write.mask == reg::ChannelControl::controllerId.mask()))
    return;
  if (const auto *word = std::get_if<reg::DataMemory>(&target))
    write.address = addressOf(
        word->tile, static_cast<std::uint32_t>(m_renaming.of(word->tile, word->offset).count));
  else if (const auto *lock = std::get_if<reg::LockValue>(&target))
    write.value *= std::max(m_renaming.partsOf(lock->lock), 1);
  ledger.entries.push_back(
      {Effect{Command{write}.action.index(), write.address, write.value, write.mask}, location});
}

Ledger ledgerOf(const Program &program, const Epoch &epoch, const Renaming &renaming) {
  Bookkeeper keeper(renaming);
  if (epoch.configuration)
    for (const Command &command : program.configurations[*epoch.configuration].setup)
      keeper.enter(command);
  if (program.sequence)
    for (const Command &command : epoch.of(program))
      keeper.enter(command);
  return std::move(keeper.ledger);
}

/// Goes through what a channel's tasks do, in a form that does not depend on how BDs divide it.
class Playback {
public:
  struct PacketEnd {
    bool operator==(const PacketEnd &) const = default;
  };
  /// A Bd stands for its words only.
  using Act = std::variant<Acquire, PacketHeader, Bd, PacketEnd, Release>;

  /// Locks count in whole objects. `split` says whether the tasks count in the renaming's parts.
  Playback(ChannelId channel, std::span<const Ledger::Task> tasks, const Renaming &renaming,
           bool split)
      : m_tasks(tasks), m_renaming(renaming), m_split(split),
        m_framed(renaming.framed.contains(channel)) {}

  /// Null at the end.
  const Act *act();
  void finishAct() {
    m_acts.pop_front();
    m_walker.reset();
  }
  [[nodiscard]] bool isWithinAct() const { return m_walker.has_value(); }
  [[nodiscard]] bool endsPacket() const {
    return !m_acts.empty() && std::holds_alternative<PacketEnd>(m_acts.front());
  }
  /// The next words of an act that is a Bd, with their offset from the start of its memory.
  Stretch stretch();
  void finishWords(Words count);
  /// Of the act.
  [[nodiscard]] std::size_t task() const { return m_task; }
  /// Whether it is between two laps of an endless task, with no lock taken or given in part.
  [[nodiscard]] bool isAtLap() const;

private:
  void load(const Bd &bd);
  [[nodiscard]] int objects(LockId lock, int value, bool acquires);

  std::span<const Ledger::Task> m_tasks;
  const Renaming &m_renaming;
  bool m_split;
  bool m_framed;
  std::size_t m_task = 0;
  std::int64_t m_round = 0;
  std::size_t m_link = 0;
  bool m_inPacket = false;
  /// By lock and by whether it is acquired.
  std::map<std::pair<LockId, bool>, int> m_looseParts;
  std::deque<Act> m_acts;
  std::optional<AddressWalker> m_walker;
  Stretch m_stretch;
};

/// An object is taken with its first part, and given with its last.
int Playback::objects(LockId lock, int value, bool acquires) {
  const int parts = m_renaming.partsOf(lock);
  if (parts <= 1 || !m_split)
    return parts == 0 ? 0 : value;
  int &loose = m_looseParts[{lock, acquires}];
  const int early = acquires ? parts - 1 : 0;
  const int whole = (loose + value + early) / parts - (loose + early) / parts;
  loose = (loose + value) % parts;
  return whole;
}

void Playback::load(const Bd &bd) {
  if (std::optional<Acquire> acquire = bd.acquire) {
    acquire->value = objects(acquire->lock, acquire->value, true);
    if (acquire->value != 0 || acquire->mode == Acquire::Mode::Equal)
      m_acts.emplace_back(*acquire);
  }
  if (bd.packet)
    m_acts.emplace_back(*bd.packet);
  const Iteration &iteration = bd.iteration;
  const std::int64_t step = iteration.wrap > 1 ? (iteration.current + m_round) % iteration.wrap : 0;
  m_acts.emplace_back(withNormalDimensions({.memory = bd.memory,
                                            .argument = bd.argument,
                                            .address = bd.address + toBytes(iteration.step * step),
                                            .length = bd.length,
                                            .dimensions = bd.dimensions,
                                            .compressed = bd.compressed}));
  m_inPacket |= bd.packet || m_framed;
  if (!bd.suppressTlast && std::exchange(m_inPacket, false))
    m_acts.emplace_back(PacketEnd{});
  if (bd.release)
    if (const int value = objects(bd.release->lock, bd.release->value, false); value != 0)
      m_acts.emplace_back(Release{bd.release->lock, value});
}

const Playback::Act *Playback::act() {
  while (m_acts.empty() && m_task < m_tasks.size()) {
    const Chain &chain = m_tasks[m_task].chain;
    if (!chain.loopsTo && m_round >= chain.runs) {
      ++m_task;
      m_round = 0;
      continue;
    }
    load(chain.links[m_link].bd);
    if (++m_link == chain.links.size()) {
      m_link = chain.loopsTo.value_or(0);
      ++m_round;
    }
  }
  return m_acts.empty() ? nullptr : &m_acts.front();
}

Stretch Playback::stretch() {
  const Bd &bd = std::get<Bd>(m_acts.front());
  if (!m_walker) {
    m_walker.emplace(bd);
    m_stretch = {};
  }
  if (m_stretch.count == Words(0) && !m_walker->done()) {
    m_stretch = m_walker->next(bd.length);
    m_stretch.offset += toWords(bd.address);
  }
  return m_stretch;
}

void Playback::finishWords(Words count) {
  m_stretch.offset += m_stretch.step * count.count;
  m_stretch.count -= count;
  if (m_stretch.count == Words(0) && m_walker->done())
    finishAct();
}

bool Playback::isAtLap() const {
  if (!m_acts.empty() || m_task == m_tasks.size())
    return false;
  const Chain &chain = m_tasks[m_task].chain;
  return chain.loopsTo == static_cast<int>(m_link) && m_round > 0 &&
         m_round * (std::ssize(chain.links) - *chain.loopsTo) % chain.lap() == 0 &&
         std::ranges::all_of(m_looseParts, [](const auto &loose) { return loose.second == 0; });
}

/// Lets both pass their next act, or as many words as they have in common. False if they differ.
bool advanceTogether(Playback &first, Playback &second) {
  if (!first.isWithinAct() && !second.isWithinAct() && *first.act() == *second.act()) {
    first.finishAct();
    second.finishAct();
    return true;
  }
  const auto *one = std::get_if<Bd>(first.act());
  const auto *other = std::get_if<Bd>(second.act());
  if (!one || !other || one->memory != other->memory || one->argument != other->argument ||
      one->compressed || other->compressed)
    return false;
  const Stretch left = first.stretch();
  const Stretch right = second.stretch();
  const Words count = std::min(left.count, right.count);
  if (count == Words(0) || left.padding != right.padding ||
      (!left.padding && left.offset != right.offset))
    return false;
  const Words same = left.padding || left.step == right.step ? count : Words(1);
  first.finishWords(same);
  second.finishWords(same);
  return true;
}

/// The tasks of the result in which one of the original begins and ends, if it does.
struct Share {
  const Ledger::Task *first = nullptr;
  const Ledger::Task *last = nullptr;
};

tl::unexpected<Problem> differ(std::string message, SourceLocation location) {
  return fail(problem::cannotFit, std::move(message), location);
}

/// The result may stop short, as a slow channel would, but must not do more.
Result<std::vector<Share>> sharesOf(ChannelId channel, std::span<const Ledger::Task> original,
                                    std::span<const Ledger::Task> result,
                                    const Renaming &renaming) {
  Playback meant(channel, original, renaming, false);
  Playback done(channel, result, renaming, true);
  std::vector<Share> shares(original.size());
  int commonLaps = 0;
  for (std::int64_t step = 0; commonLaps < 2 && done.act(); ++step) {
    const Ledger::Task &task = result[done.task()];
    if (step == maxSteps)
      return differ(text("{0} has too many transfers to compare", channel), task.chain.location);
    const bool hasMore = meant.act() != nullptr;
    const std::size_t source = meant.task();
    if (!hasMore || !advanceTogether(meant, done))
      return differ(meant.endsPacket() || done.endsPacket()
                        ? text("{0} would send TLAST after other words", channel)
                        : text("{0} would move other words or use other locks", channel),
                    task.chain.location);
    shares[source] = {shares[source].first ? shares[source].first : &task, &task};
    commonLaps += meant.isAtLap() && done.isAtLap();
  }
  if (meant.act()) {
    const Chain &open = original[meant.task()].chain;
    if (isOutput(channel) && !open.loopsTo)
      return differ(text("{0} would not finish its output", channel), open.location);
    shares[meant.task()].last = nullptr;
  }
  return shares;
}

/// Follows the original's commands, and sees that in the result none has overtaken a wait or
/// effect.
Result<void> compareOrder(const Ledger &original, const Ledger &result,
                          const std::map<Ledger::Life, std::vector<Share>> &shares) {
  const auto isEffect = [](const Ledger::Entry &entry) {
    return std::holds_alternative<Effect>(entry.what);
  };
  auto next = result.entries.begin();
  std::size_t earliest = 0;
  for (const auto &[what, location] : original.entries) {
    if (const auto *effect = std::get_if<Effect>(&what)) {
      next = std::find_if(next, result.entries.end(), isEffect);
      const std::size_t moment = next - result.entries.begin();
      if (next == result.entries.end() || std::get<Effect>(next++->what) != *effect ||
          moment < std::exchange(earliest, moment))
        return differ("this command would be changed, or come too early", location);
    } else if (const auto *wait = std::get_if<Ledger::Wait>(&what)) {
      const Ledger::Task *last = shares.at(wait->life)[wait->task].last;
      if (!last || !last->provenAt)
        return differ("nothing would wait for what this waits for", location);
      earliest = std::max(earliest, *last->provenAt);
    } else {
      const auto &push = std::get<Ledger::Push>(what);
      if (const Ledger::Task *first = shares.at(push.life)[push.task].first;
          first && first->pushedAt < earliest)
        return differ("this task would start too early", location);
    }
  }
  next = std::find_if(next, result.entries.end(), isEffect);
  return next == result.entries.end() ? Result<void>()
                                      : differ("this command would be added", next->location);
}

Result<void> compareRoutes(const Configuration &original, const Configuration &result,
                           const Renaming &renaming) {
  const auto renamed = [&](Endpoint end, Direction direction) {
    return end.port.bundle == Bundle::Dma
               ? endpointOf(renaming.of({end.tile, direction, end.port.lane}))
               : end;
  };
  const std::vector<Flow> flows = recoverFlows(result.routing);
  for (Flow flow : recoverFlows(original.routing)) {
    for (Endpoint &destination : flow.destinations)
      destination = renamed(destination, Direction::S2MM);
    if (std::ranges::none_of(flows, [&](const Flow &other) {
          return other.source == renamed(flow.source, Direction::MM2S) &&
                 other.packet == flow.packet &&
                 std::ranges::is_permutation(other.destinations, flow.destinations);
        }))
      return differ(text("the stream from {0} would go elsewhere", flow.source), original.location);
  }
  return {};
}

Result<void> compareLedgers(Ledger original, Ledger result, const Renaming &renaming) {
  for (const Ledger::Life &life : llvm::make_first_range(result.tasks))
    original.tasks.try_emplace(life);
  std::map<Ledger::Life, std::vector<Share>> shares;
  for (const auto &[life, tasks] : original.tasks) {
    Result<std::vector<Share>> own = sharesOf(life.first, tasks, result.tasks[life], renaming);
    if (!own)
      return tl::unexpected(own.error());
    shares[life] = std::move(*own);
  }
  return compareOrder(original, result, shares);
}

} // namespace

Result<void> proveSameTransfers(const Program &program, const Plan &plan,
                                const sim::Settings &settings) {
  return proveSameTransfers(program, plan, expand(program, plan, settings, {.keepsWaits = true}));
}

Result<void> proveSameTransfers(const Program &program, const Plan &plan, const Program &result) {
  const Program original = withUnlimitedIds(program, plan);
  std::vector<Renaming> renamings;
  for (const auto &[index, before, after] :
       llvm::enumerate(original.configurations, result.configurations)) {
    renamings.push_back(renamingOf(program, static_cast<int>(index), plan[index]));
    if (Result<void> same = compareRoutes(before, after, renamings.back()); !same)
      return same;
  }
  const auto epochs = [](const Program &each) {
    return each.sequence ? epochsOf(each) : std::vector<Epoch>{{.configuration = 0}};
  };
  const Renaming none;
  for (const auto &[before, after] : llvm::zip_equal(epochs(original), epochs(result))) {
    const Renaming &renaming = before.configuration ? renamings[*before.configuration] : none;
    if (Result<void> same = compareLedgers(ledgerOf(original, before, renaming),
                                           ledgerOf(result, after, none), renaming);
        !same)
      return same;
  }
  return {};
}

} // namespace sluice::fit
