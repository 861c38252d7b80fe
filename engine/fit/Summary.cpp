#include "engine/fit/Summary.h"

#include "engine/fit/Fold.h"
#include "engine/target/Text.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace sluice::fit {
namespace {

std::string nameOf(const Configuration &configuration, ChannelId channel) {
  const auto name = configuration.channelNames.find(channel);
  return name == configuration.channelNames.end() ? toString(channel) : name->second;
}

std::string fullNameOf(const Configuration &configuration, ChannelId channel) {
  return configuration.channelNames.contains(channel)
             ? text("{0} on {1}", nameOf(configuration, channel), channel)
             : toString(channel);
}

int roomIn(const StaticChains &statics, BankId bank) {
  int room = static_cast<int>(statics.usableIds(bank).size());
  for (const auto &[channel, chains] : statics.chains)
    room -= bankOf(channel) == bank ? countLinks(chains) : 0;
  return room;
}

/// The smallest changes to a fifo, each of which would keep it within its room in the bank.
void adviseOn(const StaticChains &statics, ChannelId channel, std::vector<std::string> &advice) {
  const std::vector<Link> &links = statics.chains.at(channel).front().links;
  const int length = static_cast<int>(links.size());
  // Where the others leave too little, each chain is to keep to an equal share.
  const auto sharers = std::ranges::count(statics.chains, bankOf(channel),
                                          [](const auto &each) { return bankOf(each.first); });
  const int room = std::max<int>(roomIn(statics, bankOf(channel)) + length,
                                 std::ssize(statics.usableIds(bankOf(channel))) / sharers);
  if (length <= room || room < 1)
    return;
  std::set<std::size_t> buffers;
  for (const Link &link : links)
    if (const std::optional<std::size_t> buffer = statics.bufferAt(link.bd.memory, link.bd.address))
      buffers.insert(*buffer);
  const auto depth = static_cast<int>(buffers.size());
  const std::string name = nameOf(statics.rest, channel);
  const std::size_t before = advice.size();
  if (depth > 0 && length % depth == 0) {
    const int perObject = length / depth;
    const bool repeats =
        std::ranges::all_of(std::span(links).first(perObject), [&](const Link &link) {
          return link.bd.address == links.front().bd.address;
        });
    if (repeats && room >= depth)
      advice.push_back(text("Give {0} a repeat_count of at most {1}; each repeat takes {2}.", name,
                            room / depth, plural(depth, "BD ID")));
    if (const int fewer = room / perObject; fewer > 0)
      advice.push_back(text("Give {0} depth={1} instead of {2}; each object takes {3}.{4}", name,
                            fewer, depth, plural(perObject, "BD ID"),
                            fewer == 1 ? " That ends its double buffering." : ""));
  }
  if (const std::optional<ChannelId> other = placeInOtherBank(statics, channel);
      other && roomIn(statics, bankOf(*other)) >= length)
    advice.push_back(
        text("Pin {0} to channel {1} ({2}), whose bank has room.", name, other->index,
             channel.direction == Direction::MM2S ? "prod_dma_channel" : "cons_dma_channels"));
  if (advice.size() == before)
    advice.push_back(
        text("Let {0} make at most {1} transfers in a lap instead of {2}: use larger objects "
             "with dims_to_stream, or spread it over more tiles.",
             name, room, length));
}

/// The subjects of each kind of change.
struct Subjects {
  std::vector<std::string> folded;
  std::vector<std::string> moved;
  std::vector<std::string> finite;
  std::vector<std::string> mended;
  std::vector<std::string> restored;
  std::int64_t resets = 0;

  [[nodiscard]] std::string title() const {
    std::vector<std::string> parts;
    const auto add = [&](const char *pattern, const std::vector<std::string> &names,
                         std::string_view noun) {
      if (!names.empty())
        parts.push_back(
            text(pattern, names.size() == 1 ? names.front() : plural(std::ssize(names), noun)));
    };
    add("fold {0}", folded, "chain");
    add("move {0} to the other bank", moved, "chain");
    add("make {0} finite", finite, "chain");
    if (resets > 0)
      parts.push_back("insert " + plural(resets, "BD-ID reset"));
    add("pace the tasks of {0}", mended, "tile");
    if (parts.empty())
      add("take the remedies off {0}", restored, "chain");
    return parts.empty() ? "Change nothing" : capitalised(llvm::join(parts, ", "));
  }
};

void describeRemovals(const Configuration &configuration, const Directives &before,
                      const Directives &after, Subjects &subjects, Summary &summary) {
  for (const auto &[channel, was] : before.chains) {
    const ChainDirective now = after.of(channel);
    const std::size_t changes = summary.changes.size();
    const auto add = [&](bool removed, const char *pattern) {
      if (removed)
        summary.changes.push_back(text(pattern, fullNameOf(configuration, channel)));
    };
    add(was.fold && !now.fold, "No longer folds {0}.");
    add(was.otherBank && !now.otherBank, "No longer moves {0} to the other bank.");
    add(was.finite && !now.finite, "No longer makes {0} finite.");
    add(!was.resets.empty() && now.resets.empty(), "Deletes the resets of {0}.");
    if (summary.changes.size() > changes) {
      subjects.restored.push_back(nameOf(configuration, channel));
      summary.banks.insert(bankOf(channel));
    }
  }
}

void describeChains(const StaticChains &written, const Directives &before, const Directives &after,
                    Subjects &subjects, Summary &summary) {
  StaticChains reshaped = written;
  Problems ignored;
  const std::map<ChannelId, ChannelId> moves = reshape(reshaped, after, ignored);
  for (const auto &[channel, now] : after.chains) {
    const ChainDirective was = before.of(channel);
    if (!written.chains.contains(channel))
      continue;
    const std::size_t changes = summary.changes.size();
    const std::string name = nameOf(written.rest, channel);
    const std::string fullName = fullNameOf(written.rest, channel);
    const ChannelId place = moves.contains(channel) ? moves.at(channel) : channel;
    if (now.fold && !was.fold) {
      subjects.folded.push_back(name);
      summary.changes.push_back(text("Folds {0} from {1} into {2}.", fullName,
                                     plural(countLinks(written.chains.at(channel)), "BD"),
                                     countLinks(reshaped.chains.at(place))));
    }
    if (now.otherBank && !was.otherBank) {
      subjects.moved.push_back(name);
      summary.changes.push_back(
          text("Moves {0} to channel {1}, in the other bank.", fullName, place.index));
    }
    if (now.finite && !was.finite) {
      subjects.finite.push_back(name);
      summary.changes.push_back(
          text("Runs {0} as finite tasks, which the sequence programs.", fullName));
    }
    if (const std::int64_t added = std::ssize(now.resets) - std::ssize(was.resets); added > 0) {
      subjects.resets += added;
      summary.changes.push_back(text("Inserts {0} into {1}.", plural(added, "reset"), fullName));
    }
    if (summary.changes.size() > changes) {
      adviseOn(written, channel, summary.advice);
      summary.banks.insert(bankOf(channel));
    }
  }
}

void describeTasks(const Directives &before, const Directives &after, Subjects &subjects,
                   Summary &summary) {
  for (const auto &[tile, now] : after.tasks) {
    const TaskDirective was = before.tasks.contains(tile) ? before.tasks.at(tile) : TaskDirective{};
    if (now.mend != was.mend || now.fold != was.fold)
      summary.banks.insert(
          {bankOf({tile, Direction::S2MM, 0}), bankOf({tile, Direction::S2MM, 1})});
    if (now.mend && !was.mend) {
      subjects.mended.push_back(toString(tile));
      summary.changes.push_back(
          text("Cuts and numbers the tasks of {0}, and adds the waits that they need.", tile));
      summary.advice.push_back(text(
          "On {0}, keep sizes and strides within their limits, and await a task (wait=True, or "
          "dma_await_task) before its BD ID is used again and before a channel has {1} more.",
          tile, queueDepth));
    } else if (now.fold && !was.fold) {
      subjects.folded.push_back(text("the tasks of {0}", tile));
      summary.changes.push_back(
          text("Re-factors the sizes of the BDs of {0} that are over their limits.", tile));
      summary.advice.push_back(
          text("On {0}, write a size that is over its limit as two dimensions.", tile));
    }
  }
}

} // namespace

Summary summarise(const Program &program, const Plan &before, const Plan &after) {
  Summary summary;
  Subjects subjects;
  for (const auto &[index, now] : llvm::enumerate(after)) {
    const Directives was = index < before.size() ? before[index] : Directives{};
    describeRemovals(program.configurations[index], was, now, subjects, summary);
    describeChains(StaticChains(program, static_cast<int>(index), now), was, now, subjects,
                   summary);
    describeTasks(was, now, subjects, summary);
    if (now.wait != was.wait && now.isActive())
      summary.changes.push_back(text("Waits by {0}.", now.wait));
    if (now.singleDispatch && !was.singleDispatch)
      summary.changes.emplace_back("The result is right for one dispatch after each load.");
  }
  summary.title = subjects.title();
  if (!summary.changes.empty() && subjects.title() == Subjects{}.title())
    summary.title = "Change how the sequence waits";
  return summary;
}

} // namespace sluice::fit
