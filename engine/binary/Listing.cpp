#include "engine/binary/Listing.h"

#include "engine/binary/RegisterWrites.h"
#include "engine/binary/Txn.h"
#include "engine/program/BdValues.h"
#include "engine/target/Switch.h"
#include "engine/target/Text.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace sluice::binary {
namespace {

/// A block write's line shows no more words than this.
constexpr std::size_t shownWords = 8;

void addField(std::string &line, std::string_view key, std::string_view value) {
  line.append(line.empty() ? "" : " ").append(key).append("=").append(value);
}

/// "3" for a lock of the BD's own tile, and "west:3" for its neighbour's.
std::string relativeTo(TileId tile, TileId target, const std::string &place) {
  if (target == tile)
    return place;
  return (target.column < tile.column ? "west:" : "east:") + place;
}

std::string hex(std::int64_t value) { return "0x" + llvm::utohexstr(value, true); }

std::string hostPlace(ArgumentIndex argument, Bytes offset) {
  return "arg" + std::to_string(raw(argument)) + "+" + hex(offset.count);
}

/// Empty for a field that is at rest, or that shows as part of another.
std::optional<std::string> shownValue(BdField field, TileId tile, const Bd &bd,
                                      const BdValues &values) {
  const auto shownIf = [&](bool used) {
    return used ? std::optional(std::to_string(values[field])) : std::nullopt;
  };
  const auto lockOf = [&](const auto &use) {
    return use ? std::optional(relativeTo(tile, use->lock.tile, std::to_string(use->lock.index)))
               : std::nullopt;
  };
  switch (field) {
  case BdField::Address:
    if (bd.argument)
      return hostPlace(*bd.argument, bd.address);
    return relativeTo(tile, tile.kind() == TileKind::Shim ? tile : bd.memory,
                      hex(bd.address.count));
  case BdField::AddressHigh:
  case BdField::AcquireEnable:
  case BdField::PacketEnable:
  case BdField::UseNext:
    return std::nullopt;
  case BdField::AcquireLock:
    return lockOf(bd.acquire);
  case BdField::ReleaseLock:
    return lockOf(bd.release);
  case BdField::Length:
    return shownIf(true);
  case BdField::AcquireValue:
    return shownIf(bd.acquire.has_value());
  case BdField::PacketId:
    return shownIf(bd.packet.has_value());
  case BdField::NextBd:
    return shownIf(bd.next.has_value());
  case BdField::Valid:
    return shownIf(!bd.valid);
  default:
    return shownIf(values[field] != infoOf(field).resting());
  }
}

std::string describeFields(TileId tile, const Bd &bd, const BdValues &values,
                           const BdWords &written) {
  std::string line;
  for (const BdFieldInfo &info : bdFields) {
    const FieldPlace place = info.placeOn(tile.kind());
    if (info.existsOn(tile.kind()) && (written[place.word] & place.bits().mask()) == 0)
      continue;
    if (const auto value = shownValue(info.field, tile, bd, values))
      addField(line, info.key, *value);
  }
  return line;
}

/// The fields that a raw write gives to each BD that it touches.
std::string describeBdWords(const Command &command) {
  struct Touched {
    TileId tile;
    BdId id;
    BdWords words{};
    BdWords masks{};
  };
  std::vector<Touched> touched;
  forEachWrite(command, [&](const cmd::MaskWrite &write) {
    const Register target = registerAt(write.address);
    if (const auto *word = std::get_if<reg::BdWord>(&target)) {
      if (touched.empty() || touched.back().id != word->id)
        touched.push_back({word->tile, word->id});
      touched.back().words[word->word] = write.value;
      touched.back().masks[word->word] = write.mask;
    }
  });
  std::string line;
  for (const auto &[tile, id, words, masks] : touched)
    line += text("{0}BD {1}: {2}", line.empty() ? "  // " : "; ", id,
                 describeFields(tile, decodeBd(tile, words), BdValues(tile.kind(), words), masks));
  return line;
}

std::string describeBits(const cmd::MaskWrite &write,
                         std::initializer_list<std::pair<const char *, BitField>> fields) {
  std::string line;
  for (const auto &[key, field] : fields)
    if (field.get(write.mask) != 0 && (write.mask != allBits || field.get(write.value) != 0))
      addField(line, key, std::to_string(field.get(write.value)));
  return line;
}

struct SwitchRegister {
  std::string name;
  std::string meaning;
};

SwitchRegister describeSwitch(const cmd::MaskWrite &write) {
  using Master = reg::SwitchMaster;
  using Rule = reg::SwitchRule;
  const TileId tile = tileOf(write.address);
  const auto portName = [&](Side side, int index) {
    const std::optional<Port> port = portAt(tile.kind(), side, index);
    return port ? text("{0} {1}", port->bundle, port->lane) : text("port {0}", index);
  };
  for (int port = 0; port < maxPortsPerSide; ++port) {
    if (write.address == addressOf(Master{tile, port})) {
      const std::string name = "switch master " + portName(Side::Master, port);
      if (Master::enable.get(write.value) == 0)
        return {name, "off"};
      if (Master::packetMode.get(write.value) == 0)
        return {name,
                "from " + portName(Side::Slave, static_cast<int>(Master::slave.get(write.value)))};
      return {name, "packets " + describeBits({{}, write.value, allBits >> 1},
                                              {{"arbiter", Master::arbiter},
                                               {"selectors", Master::selectors},
                                               {"drop_header", Master::dropHeader}})};
    }
    if (write.address == addressOf(reg::SwitchSlave{tile, port}))
      return {"switch slave " + portName(Side::Slave, port),
              describeBits(write, {{"enable", reg::SwitchSlave::enable},
                                   {"packets", reg::SwitchSlave::packetMode}})};
    for (int slot = 0; slot < rulesPerPort; ++slot)
      if (write.address == addressOf(Rule{tile, port, slot}))
        return {text("switch slave {0} rule {1}", portName(Side::Slave, port), slot),
                describeBits({{}, write.value, allBits >> 1}, {{"id", Rule::id},
                                                               {"mask", Rule::mask},
                                                               {"arbiter", Rule::arbiter},
                                                               {"selector", Rule::selector},
                                                               {"enable", Rule::enable}})};
  }
  for (const Direction direction : {Direction::S2MM, Direction::MM2S})
    if (write.address == addressOf(reg::ShimMux{{tile, direction}}) &&
        tile.kind() == TileKind::Shim)
      return {text("{0} multiplexer", direction)};
  return {"switch register " + hex(offsetOf(write.address))};
}

/// A comment that says what the written bits mean, or nothing.
std::string meaningOf(const Command &command, const cmd::MaskWrite &write) {
  using Control = reg::ChannelControl;
  const Register target = registerAt(write.address);
  std::string meaning;
  if (std::holds_alternative<reg::BdWord>(target))
    return describeBdWords(command);
  if (std::holds_alternative<reg::Switch>(target))
    meaning = describeSwitch(write).meaning;
  else if (std::holds_alternative<reg::CoreControl>(target))
    meaning = describeBits(
        write, {{"enable", reg::CoreControl::enable}, {"reset", reg::CoreControl::reset}});
  else if (std::holds_alternative<Control>(target))
    meaning = describeBits(
        write, {{tileOf(write.address).kind() == TileKind::Shim ? "pause_memory" : "reset",
                 Control::reset},
                {"pause_stream", Control::pauseStream},
                {"out_of_order", Control::outOfOrder},
                {"compression", Control::compression},
                {"controller_id", Control::controllerId},
                {"finish_on_tlast", Control::finishOnTlast}});
  return meaning.empty() ? meaning : "  // " + meaning;
}

std::string describeWords(std::span<const std::uint32_t> words) {
  std::string line;
  for (const std::uint32_t word : words.first(std::min(words.size(), shownWords)))
    line += (line.empty() ? "" : " ") + llvm::utohexstr(word, true, 8);
  return words.size() > shownWords ? text("{0} ... ({1} words)", line, words.size()) : line;
}

std::string describeSent(const cmd::WriteBd &write) {
  const cmd::WriteBd::Sent sent = write.sent;
  const int words = sent.wordsOn(write.tile.kind());
  if (sent == cmd::WriteBd::Sent{})
    return {};
  if (words == 0)
    return "  // unchanged, so nothing is sent";
  return text("  // sends {0} from word {1}{2}", plural(words, "word"), int{sent.first},
              sent.joined ? ", in the same block" : "");
}

std::string describePoll(const cmd::Poll &poll) {
  using Status = reg::ChannelStatus;
  const Register target = registerAt(poll.address);
  if (const auto *status = std::get_if<Status>(&target); status && poll.value == 0)
    for (const auto &[mask, meaning] : {std::pair{Status::idleMask, "it is idle"},
                                        {Status::queueRoomMask, "its queue has room"},
                                        {Status::nothingWaitingMask, "its queue is empty"}})
      if (poll.mask == mask)
        return text("{0} until {1}", status->channel, meaning);
  return text("{0} until {1:x8} under {2:x8}", describe(poll.address), poll.value, poll.mask);
}

} // namespace

std::string describe(TileId tile, const Bd &bd) {
  BdWords everything;
  everything.fill(allBits);
  return describeFields(tile, bd, BdValues(tile, bd), everything);
}

std::string describe(Address address) {
  return std::visit(
      Overloaded{
          [](const reg::BdWord &at) {
            return text("{0} BD {1} word {2}", at.tile, at.id, at.word);
          },
          [](const reg::ChannelControl &at) { return text("{0} control", at.channel); },
          [](const reg::ChannelQueue &at) { return text("{0} queue", at.channel); },
          [](const reg::ChannelStatus &at) { return text("{0} status", at.channel); },
          [](const reg::LockValue &at) { return toString(at.lock); },
          [](const reg::LockRequest &at) {
            return text("{0} {1} {2}", at.lock, at.acquire ? "acquire" : "release", at.value);
          },
          [](const reg::DataMemory &at) { return text("{0} memory {1:x}", at.tile, at.offset); },
          [](const reg::ProgramMemory &at) {
            return text("{0} program {1:x}", at.tile, at.offset);
          },
          [](const reg::CoreControl &at) { return text("{0} core control", at.tile); },
          [&](const reg::Switch &at) {
            return text("{0} {1}", at.tile, describeSwitch({address}).name);
          },
          [&](const reg::Other &at) {
            return text("{0} register {1:x}", at.tile, offsetOf(address));
          }},
      registerAt(address));
}

std::string describe(const Flow &flow) {
  std::string line = text("flow       {0}", flow.source);
  if (flow.packet)
    line += text(" packet {0}", *flow.packet);
  llvm::ListSeparator separator;
  line += " -> ";
  for (const Endpoint destination : flow.destinations)
    line += llvm::StringRef(separator).str() + toString(destination);
  return line;
}

std::string describe(const Command &command) {
  return std::visit(
      Overloaded{
          [](const cmd::WriteBd &write) {
            return text("write_bd   {0} BD {1}: {2}{3}", write.tile, write.id,
                        describe(write.tile, *write.bd), describeSent(write));
          },
          [](const cmd::PatchBd &patch) {
            return text("patch      {0} BD {1}: address={2}", patch.tile, patch.id,
                        hostPlace(patch.argument, patch.offset));
          },
          [](const cmd::Push &push) {
            return text("push       {0}: BD {1}{2}{3}", push.channel, push.first,
                        push.runs == 1 ? "" : ", " + plural(push.runs, "run"),
                        push.token ? ", with a token" : "");
          },
          [](const cmd::Sync &sync) {
            const bool single = sync.columns == 1 && sync.rows == 1;
            return text("sync       {0}{1}", sync.channel,
                        single ? ""
                               : text(", over {0} and {1}", plural(sync.columns, "column"),
                                      plural(sync.rows, "row")));
          },
          [](const cmd::SetLock &set) { return text("set_lock   {0} = {1}", set.lock, set.value); },
          [&](const cmd::Write &write) {
            return text("write      {0} = {1:x8}{2}", describe(write.address), write.value,
                        meaningOf(command, {write.address, write.value, allBits}));
          },
          [&](const cmd::MaskWrite &write) {
            return text("maskwrite  {0} = {1:x8} under {2:x8}{3}", describe(write.address),
                        write.value, write.mask, meaningOf(command, write));
          },
          [&](const cmd::BlockWrite &block) {
            return text("blockwrite {0} = {1}{2}", describe(block.address),
                        describeWords(block.words), describeBdWords(command));
          },
          [](const cmd::Poll &poll) { return "poll       " + describePoll(poll); },
          [](const cmd::LoadPdi &load) { return text("load_pdi   {0}", load.id); },
          [](const cmd::Verbatim &verbatim) {
            return "other      " + describeWords(verbatim.words);
          }},
      command.action);
}

std::string listingOf(const Commands &commands) {
  std::string listing;
  Bytes offset = txnSize(Commands{});
  for (const Command &command : commands) {
    listing += llvm::utohexstr(offset.count, true,
                               std::max<unsigned>(6, llvm::Log2_64(offset.count) / 4 + 1));
    listing.append("  ").append(describe(command)).push_back('\n');
    offset += txnSize(command);
  }
  return listing;
}

} // namespace sluice::binary
