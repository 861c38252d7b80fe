#include "engine/fit/Proposal.h"

#include "engine/fit/Fold.h"
#include "engine/fit/Pattern.h"
#include "engine/fit/ProblemKinds.h"
#include "engine/program/BdCodec.h"
#include "engine/target/Text.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <cmath>

namespace sluice::fit {
namespace {

/// A ring this short would need as many IDs again if the sequence drove it.
constexpr int shortRing = 4;

/// A static chain while a proposal is made.
struct Holder {
  /// As the source names it, and as it is after moving.
  ChannelId source;
  ChannelId channel;
  Means means;
  bool chosen = false;
  /// In one dispatch, and at least 1.
  double runs = 1;
  /// It is to be driven, and not cut yet.
  bool toDrive = false;
};

class Proposer {
public:
  Proposer(const Program &program, int configuration, const Wishes &wishes, const Trips &trips,
           Means automatic);

  Result<Directives> run() &&;

private:
  ChainDirective &directiveOf(const Holder &holder);
  [[nodiscard]] const std::vector<Chain> &chainsOf(const Holder &holder) const {
    return m_statics.chains.at(holder.channel);
  }
  [[nodiscard]] int linksOf(const Holder &holder) const { return countLinks(chainsOf(holder)); }
  bool isDriven(const Holder &holder) { return holder.toDrive || directiveOf(holder).isDriven(); }
  std::vector<int> bordersOf(const Holder &holder);
  int leastIds(const Holder &holder);
  int shortage(BankId bank);
  std::vector<Holder *> holdersOf(BankId bank);

  void foldChains();
  void move(Holder &holder, ChannelId place);
  void moveOutOf(BankId bank);
  void chooseDriven(BankId bank);
  void cutDriven(BankId bank);
  void insertResets(const Holder &holder, int share);
  tl::unexpected<Problem> refuse(BankId bank);

  Directives m_directives;
  StaticChains m_statics;
  bool m_hasSequence;
  /// Longest first.
  std::vector<Holder> m_holders;
};

Means meansOf(Strategy strategy, Means automatic) {
  switch (strategy) {
  case Strategy::Fold:
    return {.fold = true, .otherBank = true};
  case Strategy::Finite:
    return {.cut = Means::Cut::Finite};
  case Strategy::Reset:
    return {.cut = Means::Cut::Reset};
  case Strategy::Auto:
    break;
  }
  return automatic;
}

Proposer::Proposer(const Program &program, int configuration, const Wishes &wishes,
                   const Trips &trips, Means automatic)
    : m_directives(wishes.plan[configuration]), m_statics(program, configuration, m_directives),
      m_hasSequence(program.sequence.has_value()) {
  const std::vector<Epoch> epochs = epochsOf(program);
  for (const ChannelId channel : longestFirst(m_statics)) {
    Holder &holder = m_holders.emplace_back(channel, channel);
    const Strategy strategy = directiveOf(holder).strategy.value_or(m_directives.strategy);
    holder.means = meansOf(strategy, automatic);
    holder.chosen = wishes.chosen[configuration].contains(channel) && strategy != Strategy::Auto;
    if (!m_hasSequence)
      holder.means.cut = Means::Cut::None;
    // Mending takes the sequence's BD writes out, so a chain that needs them has to be driven.
    const bool losesWrites = m_directives.mends(channel.tile) && !m_statics.isRestatable(channel);
    holder.toDrive = (holder.chosen || losesWrites) && holder.means.cut != Means::Cut::None;
    for (const auto &[epoch, channels] : llvm::zip(epochs, trips.channels))
      if (epoch.configuration == configuration && channels.contains(channel))
        holder.runs += static_cast<double>(channels.at(channel).firstRuns);
  }
}

ChainDirective &Proposer::directiveOf(const Holder &holder) {
  ChainDirective &directive = m_directives.chains[holder.source];
  if (directive.location.line == 0)
    directive.location = chainsOf(holder).front().location;
  return directive;
}

/// The positions at which a chain with resets is cut, both ends included.
std::vector<int> Proposer::bordersOf(const Holder &holder) {
  std::set<int> borders{0};
  for (const Chain &chain : chainsOf(holder))
    borders.insert(*borders.rbegin() + static_cast<int>(chain.links.size()));
  for (const Reset &reset : directiveOf(holder).resets)
    borders.insert(reset.position);
  return {borders.begin(), borders.end()};
}

int Proposer::leastIds(const Holder &holder) {
  if (holder.toDrive || directiveOf(holder).finite)
    return 1;
  if (!isDriven(holder))
    return linksOf(holder);
  int longest = 0;
  int previous = 0;
  for (const int border : bordersOf(holder))
    longest = std::max(longest, border - std::exchange(previous, border));
  return longest;
}

std::vector<Holder *> Proposer::holdersOf(BankId bank) {
  std::vector<Holder *> holders;
  for (Holder &holder : m_holders)
    if (bankOf(holder.channel) == bank)
      holders.push_back(&holder);
  return holders;
}

/// Negative where IDs are left over.
int Proposer::shortage(BankId bank) {
  int demand = 0;
  for (const Holder *holder : holdersOf(bank))
    demand += leastIds(*holder);
  if (m_directives.mends(bank.tile))
    for (const ChannelId channel : m_statics.surroundings.channels)
      demand += bankOf(channel) == bank && !m_statics.steered.contains(channel);
  return demand - static_cast<int>(m_statics.usableIds(bank).size());
}

void Proposer::foldChains() {
  for (const Holder &holder : m_holders) {
    ChainDirective &directive = directiveOf(holder);
    const bool overLimit =
        std::ranges::any_of(chainsOf(holder),
                            [](const Chain &chain) { return chain.runs > maxTaskRuns; }) ||
        !isLegal(m_statics, holder.channel);
    const bool wanted =
        holder.means.fold && (holder.chosen || shortage(bankOf(holder.channel)) > 0);
    if (directive.resets.empty() && (directive.fold || wanted || overLimit))
      directive.fold |= fold(m_statics, holder.channel);
  }
}

void Proposer::move(Holder &holder, ChannelId place) {
  directiveOf(holder).otherBank = true;
  moveChannel(m_statics, holder.channel, place);
  holder.channel = place;
}

/// Moves the shortest chain that ends the shortage, or else the longest that the other bank takes.
void Proposer::moveOutOf(BankId bank) {
  const BankId other{bank.tile, bank.bank == Bank::Even ? Bank::Odd : Bank::Even};
  while (bank.bank != Bank::Whole && shortage(bank) > 0) {
    Holder *best = nullptr;
    for (Holder *holder : holdersOf(bank))
      if (holder->means.otherBank && holder->channel == holder->source &&
          leastIds(*holder) <= -shortage(other) && placeInOtherBank(m_statics, holder->channel) &&
          (!best || leastIds(*holder) >= shortage(bank)))
        best = holder;
    if (!best)
      return;
    move(*best, *placeInOtherBank(m_statics, best->channel));
  }
}

/// Drives the longest chains. One more is taken as long as the IDs that it frees save more waits
/// than it adds. With shares that go by the square root of their runs, lanes wait (sum of roots)^2
/// / IDs times.
void Proposer::chooseDriven(BankId bank) {
  const auto expectedWaits = [&] {
    double roots = 0;
    int ids = -shortage(bank);
    for (const Holder *holder : holdersOf(bank))
      if (isDriven(*holder)) {
        roots += std::sqrt(holder->runs);
        ids += leastIds(*holder);
      }
    return roots * roots / ids;
  };
  if (shortage(bank) <= 0)
    return;
  std::vector<Holder *> holders = holdersOf(bank);
  std::ranges::sort(holders, {}, [&](const Holder *holder) {
    return std::pair(-leastIds(*holder), holder->source);
  });
  for (Holder *holder : holders) {
    if (holder->means.cut == Means::Cut::None || leastIds(*holder) == 1)
      continue;
    if (shortage(bank) > 0) {
      holder->toDrive = true;
    } else if (leastIds(*holder) > shortRing) {
      const double before = expectedWaits();
      holder->toDrive = true;
      holder->toDrive = expectedWaits() + 1 < before;
    }
  }
}

void Proposer::cutDriven(BankId bank) {
  std::vector<std::pair<Holder *, int>> shares;
  for (Holder *holder : holdersOf(bank))
    if (holder->toDrive || directiveOf(*holder).finite)
      shares.emplace_back(holder, 1);
  const auto gain = [&](const std::pair<Holder *, int> &lane) {
    const auto [holder, share] = lane;
    return share >= linksOf(*holder) ? 0 : holder->runs / (share * (share + 1));
  };
  for (int spare = -shortage(bank); spare > 0 && !shares.empty(); --spare)
    ++std::ranges::max_element(shares, {}, gain)->second;

  for (const auto &[holder, share] : shares) {
    if (!std::exchange(holder->toDrive, false))
      continue;
    // Resets cut between the BDs of the source, which a folded or split chain no longer has.
    ChainDirective &directive = directiveOf(*holder);
    if (holder->means.cut == Means::Cut::Reset && !directive.fold && !directive.finite &&
        isLegal(m_statics, holder->channel) && m_statics.isRestatable(holder->channel))
      insertResets(*holder, share);
    else
      directive.finite = true;
  }
}

/// Divides each stretch that is too long evenly. A chain that needs no cut gets one in its middle.
void Proposer::insertResets(const Holder &holder, int share) {
  std::vector<SourceLocation> locations;
  for (const Chain &chain : chainsOf(holder))
    llvm::append_range(
        locations, llvm::map_range(chain.links, [](const Link &link) { return link.location; }));
  const std::vector<int> borders = bordersOf(holder);
  std::vector<Reset> &resets = directiveOf(holder).resets;
  for (const auto &[begin, end] : llvm::zip(borders, llvm::drop_begin(borders))) {
    const int parts = llvm::divideCeilSigned(end - begin, share);
    for (int part = 1; part < parts; ++part) {
      const int position = begin + (end - begin) * part / parts;
      resets.push_back({position, locations[position]});
    }
  }
  if (const int middle = linksOf(holder) / 2; resets.empty())
    resets.push_back({middle, locations[middle]});
  std::ranges::sort(resets, {}, &Reset::position);
}

tl::unexpected<Problem> Proposer::refuse(BankId bank) {
  const int limit = idsOf(bank).count;
  const Holder &worst = *std::ranges::max(holdersOf(bank), {},
                                          [&](const Holder *holder) { return leastIds(*holder); });
  std::string reason = "the sequence's own tasks and the chains that stay as written hold the "
                       "rest; give those fewer BDs";
  if (!m_hasSequence)
    reason = "folding is not enough, and there is no sequence that could reprogram its chains";
  else if (worst.means.cut == Means::Cut::None)
    reason = text("{0} cannot be folded into fewer than {1}; try the strategy finite or reset",
                  worst.source, plural(linksOf(worst), "BD"));
  return tl::unexpected(Problem{problem::cannotFit,
                                text("{0} would still need {1} of {2} BD IDs: {3}", bank,
                                     limit + shortage(bank), limit, reason),
                                directiveOf(worst).location,
                                {},
                                bank.tile,
                                worst.source});
}

Result<Directives> Proposer::run() && {
  foldChains();
  std::set<BankId> banks;
  for (Holder &holder : m_holders) {
    if (directiveOf(holder).otherBank)
      if (const std::optional<ChannelId> place = placeInOtherBank(m_statics, holder.channel))
        move(holder, *place);
    banks.insert(bankOf(holder.channel));
    const bool overfull =
        std::ssize(chainsOf(holder)) > queueDepth + 1 || !isLegal(m_statics, holder.channel);
    holder.toDrive |= overfull && holder.means.cut != Means::Cut::None && !isDriven(holder);
  }
  for (const BankId bank : banks)
    moveOutOf(bank);
  for (const Holder &holder : m_holders)
    banks.insert(bankOf(holder.channel));
  for (const BankId bank : banks) {
    if (holdersOf(bank).empty())
      continue;
    chooseDriven(bank);
    if (shortage(bank) > 0)
      return refuse(bank);
    cutDriven(bank);
  }
  m_directives.forgetSilentChains();
  return std::move(m_directives);
}

} // namespace

void markOversizedTasks(const Program &program, Plan &plan) {
  const Chip chip = program.device.chip;
  for (const Epoch &epoch : epochsOf(program)) {
    if (!epoch.configuration)
      continue;
    std::map<TileId, TaskDirective> &tasks = plan[*epoch.configuration].tasks;
    for (const Command &command : epoch.of(program)) {
      if (const auto *push = std::get_if<cmd::Push>(&command.action);
          push && push->runs > maxTaskRuns)
        tasks[push->channel.tile].mend = true;
      const auto *write = std::get_if<cmd::WriteBd>(&command.action);
      if (write && write->id >= firstOverflowBdId) {
        tasks[write->tile].mend = true;
      } else if (write && checkLimits(chip, write->tile, *write->bd)) {
        const std::optional<Bd> bd = refactored(write->tile.kind(), *write->bd);
        (bd && !checkLimits(chip, write->tile, *bd) ? tasks[write->tile].fold
                                                    : tasks[write->tile].mend) = true;
      }
    }
  }
}

Result<Plan> propose(const Program &program, const Wishes &wishes, const Trips &trips,
                     Means automatic) {
  Plan plan;
  for (int index = 0; index < std::ssize(program.configurations); ++index) {
    Result<Directives> directives = Proposer(program, index, wishes, trips, automatic).run();
    if (!directives)
      return tl::unexpected(directives.error());
    plan.push_back(std::move(*directives));
  }
  return plan;
}

} // namespace sluice::fit
