#include "engine/fit/Script.h"

#include "engine/fit/Pattern.h"
#include "engine/fit/ProblemKinds.h"
#include "engine/program/BdCodec.h"
#include "engine/target/Text.h"

#include <llvm/ADT/STLExtras.h>

#include <deque>
#include <set>

namespace sluice::fit {
namespace {

class ScriptReader {
public:
  ScriptReader(Chip chip, const Configuration &configuration, const Directives &directives);

  /// Fails with the tile that cannot be mended.
  Result<void> read(Command command);

  Script script;

private:
  [[nodiscard]] TaskDirective directiveOf(TileId tile) const {
    const auto found = m_directives.tasks.find(tile);
    return found == m_directives.tasks.end() ? TaskDirective{} : found->second;
  }
  Result<void> readPush(const cmd::Push &push, SourceLocation location);
  Result<void> readSync(const cmd::Sync &sync, SourceLocation location);
  Result<void> checkRawWrites(const Command &command) const;

  Chip m_chip;
  const Directives &m_directives;
  BdTable m_table;
  std::set<ChannelId> m_static;
  /// The jobs whose tokens are still to be taken, oldest first.
  std::map<ChannelId, std::deque<std::size_t>> m_tokens;
};

tl::unexpected<Problem> refuse(TileId tile, std::string_view reason, SourceLocation location) {
  return tl::unexpected(Problem{problem::remedyIgnored,
                                text("the tasks of {0} stay as written: {1}", tile, reason),
                                location,
                                {},
                                tile});
}

ScriptReader::ScriptReader(Chip chip, const Configuration &configuration,
                           const Directives &directives)
    : m_chip(chip), m_directives(directives) {
  for (const Command &command : configuration.setup)
    if (const auto *push = std::get_if<cmd::Push>(&command.action))
      m_static.insert(push->channel);
}

Result<void> ScriptReader::read(Command command) {
  if (auto *write = std::get_if<cmd::WriteBd>(&command.action)) {
    const TaskDirective directive = directiveOf(write->tile);
    if (directive.mend) {
      m_table.apply(command);
      return {};
    }
    if (directive.fold && checkLimits(m_chip, write->tile, *write->bd))
      if (const std::optional<Bd> bd = refactored(write->tile.kind(), *write->bd))
        write->bd = std::make_shared<const Bd>(*bd);
  } else if (const auto *patch = std::get_if<cmd::PatchBd>(&command.action);
             patch && directiveOf(patch->tile).mend) {
    m_table.apply(command);
    return {};
  } else if (const auto *push = std::get_if<cmd::Push>(&command.action);
             push && directiveOf(push->channel.tile).mend) {
    return readPush(*push, command.location);
  } else if (const auto *sync = std::get_if<cmd::Sync>(&command.action)) {
    return readSync(*sync, command.location);
  } else if (auto checked = checkRawWrites(command); !checked) {
    return checked;
  }
  script.steps.push_back(std::move(command));
  return {};
}

Result<void> ScriptReader::readPush(const cmd::Push &push, SourceLocation location) {
  const TileId tile = push.channel.tile;
  std::optional<Chain> chain = m_table.chainOf(push, location);
  if (!chain)
    return refuse(tile, "this one uses a BD that the sequence has not written", location);
  if (chain->loopsTo)
    return refuse(tile, "this one never ends", location);
  if (m_static.contains(push.channel))
    return refuse(tile, "this one's channel also has a static chain", location);
  m_table.finish(tile, *chain);
  if (push.token)
    m_tokens[push.channel].push_back(script.jobs.size());
  script.jobs.push_back({push.channel, std::move(*chain), script.steps.size()});
  return {};
}

Result<void> ScriptReader::readSync(const cmd::Sync &sync, SourceLocation location) {
  std::vector<ChannelId> channels;
  for (const auto &[tile, directive] : m_directives.tasks) {
    const int column = tile.column - sync.channel.tile.column;
    const int row = tile.row - sync.channel.tile.row;
    if (directive.mend && column >= 0 && column < sync.columns && row >= 0 && row < sync.rows)
      channels.push_back({tile, sync.channel.direction, sync.channel.index});
  }
  if (channels.empty()) {
    script.steps.push_back({sync, location});
    return {};
  }
  for (int column = 0; column < sync.columns; ++column)
    for (int row = 0; row < sync.rows; ++row) {
      ChannelId channel = sync.channel;
      channel.tile = {channel.tile.column + column, channel.tile.row + row};
      if (llvm::is_contained(channels, channel) && !m_static.contains(channel)) {
        std::deque<std::size_t> &tokens = m_tokens[channel];
        if (tokens.empty())
          return refuse(channel.tile, "no task sends the token that this waits for", location);
        script.jobs[tokens.front()].awaitedAt = script.steps.size();
        tokens.pop_front();
      }
      script.steps.push_back({cmd::Sync{channel}, location});
    }
  return {};
}

Result<void> ScriptReader::checkRawWrites(const Command &command) const {
  for (const RawWrite &write : rawWritesOf(command)) {
    if (const auto *word = std::get_if<reg::BdWord>(&write.target);
        word && directiveOf(word->tile).mend)
      return refuse(word->tile, "this writes part of a BD", command.location);
    if (const auto *control = std::get_if<reg::ChannelControl>(&write.target);
        control && directiveOf(control->channel.tile).mend &&
        !m_static.contains(control->channel) &&
        (write.setBits & ~reg::ChannelControl::controllerId.mask()) != 0)
      return refuse(control->channel.tile, "this resets a channel or changes its mode",
                    command.location);
  }
  return {};
}

} // namespace

Script scriptOf(const Program &program, const Epoch &epoch, Directives &directives,
                Problems &problems) {
  ScriptReader reader(program.device.chip, program.configurations[epoch.configuration.value_or(0)],
                      directives);
  for (const Command &command : epoch.of(program))
    if (const Result<void> read = reader.read(command); !read) {
      directives.tasks.at(*read.error().tile).mend = false;
      problems.push_back(read.error());
      return scriptOf(program, epoch, directives, problems);
    }
  return std::move(reader.script);
}

void appendUnlimited(Commands &commands, Script script,
                     llvm::function_ref<BdId(TileId)> takeOverflowId) {
  auto job = script.jobs.begin();
  for (Step step = 0; step <= script.steps.size(); ++step) {
    for (; job != script.jobs.end() && job->releasedAt == step; ++job) {
      for (Link &link : job->chain.links)
        link.id = takeOverflowId(job->channel.tile);
      job->chain.token = job->awaitedAt.has_value();
      appendChain(commands, job->channel, job->chain);
    }
    if (step < script.steps.size())
      commands.push_back(std::move(script.steps[step]));
  }
}

} // namespace sluice::fit
