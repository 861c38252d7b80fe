#include "engine/binary/Txn.h"

#include "engine/binary/LittleEndian.h"
#include "engine/binary/RegisterWrites.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MathExtras.h>

#include <algorithm>

namespace sluice::binary {
namespace {

/// Codes from 0x80 up have their size in their second word.
enum class Opcode : std::uint8_t {
  Write = 0,
  BlockWrite = 1,
  MaskWrite = 3,
  Poll = 4,
  Noop = 5,
  Preempt = 6,
  BusyPoll = 7,
  LoadPdi = 8,
  CreateScratchpad = 10,
  UpdateRegister = 12,
  Sync = 0x80,
  Patch = 0x81,
  ReadRegisters = 0x82,
  RecordTimer = 0x83
};

/// The lengths of version 0.1's operations, in words.
namespace length {
constexpr std::uint32_t header = 4;
constexpr std::uint32_t write = 6;
constexpr std::uint32_t blockHead = 4;
constexpr std::uint32_t masked = 7;
constexpr std::uint32_t loadPdi = 4;
constexpr std::uint32_t sync = 4;
constexpr std::uint32_t patch = 12;
} // namespace length

constexpr BitField byte0{0, 8};
constexpr BitField byte1{8, 8};
constexpr BitField byte2{16, 8};
constexpr BitField byte3{24, 8};
constexpr BitField lowHalf{0, 16};
constexpr BitField highHalf{16, 16};

constexpr std::uint32_t version01 = 0x0100;
constexpr std::uint32_t version10 = 0x0001;
constexpr std::uint32_t npu1Generation = 3;
constexpr std::array<std::uint32_t, 3> npu2Generations{4, 8, 9};

constexpr std::uint64_t hostAperture = 0x8000'0000;
constexpr std::uint32_t translatedArguments = 5;

/// What a patch adds to its offset.
constexpr std::uint64_t apertureOf(std::uint32_t argument, Loader loader) {
  return loader == Loader::Xclbin && argument >= translatedArguments ? hostAperture : 0;
}

using PatchWords = std::array<std::uint32_t, length::patch>;

PatchWords patchWords(Address address, std::uint32_t argument, std::uint64_t offset) {
  return {
      raw(Opcode::Patch),  length::patch * bytesPerWord, 0, 0, 0, 0, raw(address), 0, argument, 0,
      llvm::Lo_32(offset), llvm::Hi_32(offset)};
}

class Encoder {
public:
  Encoder(Bytes size, Loader loader)
      : m_loader(loader), m_blob(size.count), m_end(length::header * bytesPerWord) {}

  void operator()(const cmd::WriteBd &write) {
    const cmd::WriteBd::Sent sent = write.sent;
    const BdWords all = encodeBd(write.tile, *write.bd);
    const WordView words = WordView(all).subspan(sent.first, sent.wordsOn(write.tile.kind()));
    if (sent.joined)
      extendBlock(words);
    else if (!words.empty())
      block(addressOf(reg::BdWord{write.tile, write.id, sent.first}), words);
    if (write.bd->argument && sent.patches)
      (*this)(cmd::PatchBd{write.tile, write.id, *write.bd->argument, write.bd->address});
  }
  void operator()(const cmd::PatchBd &patch) {
    append(patchWords(addressOf(reg::BdWord{patch.tile, patch.id, 1}), raw(patch.argument),
                      patch.offset.count + apertureOf(raw(patch.argument), m_loader)));
    ++m_operations;
  }
  void operator()(const cmd::Sync &sync) {
    const auto [tile, direction, index] = sync.channel;
    op(Opcode::Sync, length::sync * bytesPerWord,
       byte0.put(raw(direction)) | byte1.put(tile.row) | byte2.put(tile.column),
       byte1.put(sync.rows) | byte2.put(sync.columns) | byte3.put(index));
  }
  void operator()(const cmd::Push &push) { (*this)(asWrite(push)); }
  void operator()(const cmd::SetLock &set) { (*this)(asWrite(set)); }
  void operator()(const cmd::Write &write) {
    op(Opcode::Write, 0, write.address, 0, write.value, length::write * bytesPerWord);
  }
  void operator()(const cmd::MaskWrite &write) { masked(Opcode::MaskWrite, write); }
  void operator()(const cmd::Poll &poll) { masked(Opcode::Poll, poll); }
  void operator()(const cmd::BlockWrite &write) { block(write.address, write.words); }
  void operator()(const cmd::LoadPdi &load) {
    op(raw(Opcode::LoadPdi) | highHalf.put(load.id), load.size, llvm::Lo_32(load.address),
       llvm::Hi_32(load.address));
  }
  void operator()(const cmd::Verbatim &verbatim) {
    m_operations += !verbatim.words.empty();
    append(verbatim.words);
  }

  Blob finish(Device device) && {
    const std::uint32_t generation =
        device.chip == Chip::Npu1 ? npu1Generation : npu2Generations[0];
    m_end = 0;
    op(version01 | byte2.put(generation) | byte3.put(rowCount),
       byte0.put(device.columns) | byte1.put(1), m_operations, m_blob.size());
    return std::move(m_blob);
  }

private:
  void append(WordView words) {
    for (const std::uint32_t word : words) {
      store(m_blob, m_end, word);
      m_end += bytesPerWord;
    }
  }
  template <typename... Values>
  void op(Values... values) {
    append(std::array{static_cast<std::uint32_t>(values)...});
    ++m_operations;
  }
  void masked(Opcode code, const auto &action) {
    op(code, 0, action.address, 0, action.value, action.mask, length::masked * bytesPerWord);
  }
  void block(Address address, WordView words) {
    m_lastBlock = m_end;
    op(Opcode::BlockWrite, 0, address, 0);
    extendBlock(words);
  }
  void extendBlock(WordView words) {
    append(words);
    store(m_blob, m_lastBlock + (length::blockHead - 1) * bytesPerWord, m_end - m_lastBlock);
  }

  Loader m_loader;
  Blob m_blob;
  std::size_t m_end;
  std::size_t m_lastBlock = 0;
  std::uint32_t m_operations = 0;
};

/// Where an operation keeps its operands, as word indices.
struct Shape {
  std::size_t leastWords = 1;
  /// 0 if the length is fixed.
  std::size_t sizeAt = 0;
  std::size_t addressAt = 0;
  std::size_t valuesAt = 0;
};

std::optional<Shape> shapeOf(Opcode code, bool compact) {
  switch (code) {
  case Opcode::Write:
    return compact ? Shape{3, 0, 1, 2} : Shape{length::write, 5, 2, 4};
  case Opcode::BlockWrite:
    return compact ? Shape{3, 2, 1, 3} : Shape{length::blockHead, 3, 2, 4};
  case Opcode::MaskWrite:
  case Opcode::Poll:
  case Opcode::BusyPoll:
    return compact ? Shape{4, 0, 1, 2} : Shape{length::masked, 6, 2, 4};
  case Opcode::Noop:
  case Opcode::Preempt:
    return Shape{1};
  case Opcode::LoadPdi:
  case Opcode::CreateScratchpad:
    return Shape{length::loadPdi};
  case Opcode::UpdateRegister:
    return Shape{3};
  case Opcode::Sync:
    return Shape{length::sync, 1};
  case Opcode::Patch:
    return Shape{6, 1};
  default:
    return code > Opcode::Patch ? std::optional(Shape{2, 1}) : std::nullopt;
  }
}

/// Changes `loader` to FullElf if the patch lacks the aperture that it would need with an xclbin.
Command decodePatch(WordView op, Loader &loader) {
  // Both lengths occur in files of version 1.0.
  WordList full(op.begin(), op.end());
  if (op.size() < length::patch) {
    const PatchWords words =
        patchWords(Address{op[2]}, byte0.get(op[3]), llvm::Make_64(op[5], op[4]));
    full.assign(words.begin(), words.end());
  }
  const Address address{full[6]};
  const std::uint32_t argument = full[8];
  std::uint64_t offset = llvm::Make_64(full[11], full[10]);
  const Register target = registerAt(address);
  const auto *word = std::get_if<reg::BdWord>(&target);
  if (!word || word->tile.kind() != TileKind::Shim || word->word != 1 ||
      argument > byte0.maximum() || !llvm::isUInt<48>(offset))
    return {cmd::Verbatim{std::move(full)}};
  if (offset < apertureOf(argument, loader))
    loader = Loader::FullElf;
  offset -= apertureOf(argument, loader);
  return {cmd::PatchBd{word->tile, word->id, ArgumentIndex{static_cast<int>(argument)},
                       Bytes(static_cast<std::int64_t>(offset))}};
}

Command decodeSync(WordView op) {
  const auto at = [&](int word, BitField field) { return static_cast<int>(field.get(op[word])); };
  const Direction direction = at(2, byte0) == 0 ? Direction::S2MM : Direction::MM2S;
  return {cmd::Sync{
      {{at(2, byte2), at(2, byte1)}, direction, at(3, byte3)}, at(3, byte2), at(3, byte1)}};
}

/// Tile coordinates in an operation's first two words are unreliable, so only addresses are used.
Command decodeOperation(Opcode code, Shape shape, WordView op, Loader &loader) {
  const Address address{op[shape.addressAt]};
  const WordView values = op.subspan(shape.valuesAt);
  switch (code) {
  case Opcode::Write:
    return {cmd::Write{address, values[0]}};
  case Opcode::BlockWrite:
    return {cmd::BlockWrite{address, {values.begin(), values.end()}}};
  case Opcode::MaskWrite:
    return {cmd::MaskWrite{address, values[0], values[1]}};
  case Opcode::Poll:
  case Opcode::BusyPoll:
    return {cmd::Poll{address, values[0], values[1]}};
  case Opcode::LoadPdi:
    return {cmd::LoadPdi{{}, highHalf.get(op[0]), op[1], llvm::Make_64(op[3], op[2])}};
  case Opcode::Sync:
    return decodeSync(op);
  case Opcode::Patch:
    return decodePatch(op, loader);
  default:
    return {cmd::Verbatim{{op.begin(), op.end()}}};
  }
}

Result<Device> decodeDevice(WordView header) {
  const std::uint32_t generation = byte2.get(header[0]);
  if (generation != npu1Generation && !llvm::is_contained(npu2Generations, generation))
    return fail(
        problem::unsupportedDevice,
        text("this TXN is for device generation {0}; Sluice knows npu1 and npu2", generation));
  const bool phoenix = generation == npu1Generation;
  const int widest = phoenix ? Device{}.columns : maxColumnCount;
  return Device{phoenix ? Chip::Npu1 : Chip::Npu2,
                std::clamp(static_cast<int>(byte0.get(header[1])), 1, widest)};
}

Result<Txn> decodeWords(WordView words, Loader loader = Loader::Xclbin) {
  const auto bad = [](std::size_t word, const std::string &what) {
    return damaged("TXN", word * bytesPerWord, what);
  };
  if (words.size() < length::header)
    return bad(words.size(), "the file ends inside the header");
  const std::uint32_t version = lowHalf.get(words[0]);
  if (version != version01 && version != version10)
    return bad(0, "the version is neither 0.1 nor 1.0; sequences compiled before June 2024 have "
                  "another format and must be compiled again");
  const Result<Device> device = decodeDevice(words);
  if (!device)
    return tl::unexpected(device.error());
  if (words[3] > words.size_bytes())
    return bad(words.size(), text("the file ends, but its header promises {0} bytes", words[3]));

  Txn txn{.device = *device, .loader = loader};
  const std::size_t end = words[3] / bytesPerWord;
  std::size_t at = length::header;
  for (std::uint32_t done = 0; done < words[2]; ++done) {
    if (at >= end)
      return bad(at, text("only {0} of {1} are present", done, plural(words[2], "operation")));
    const WordView rest = words.subspan(at, end - at);
    const auto code = static_cast<Opcode>(byte0.get(rest[0]));
    const std::optional<Shape> shape = shapeOf(code, version == version10);
    if (!shape)
      return bad(at, text("the operation code {0} is unknown", code));
    if (shape->leastWords > rest.size())
      return bad(at, "the last operation is cut short");
    const std::size_t bytes =
        shape->sizeAt == 0 ? shape->leastWords * bytesPerWord : rest[shape->sizeAt];
    if (bytes % bytesPerWord != 0 || bytes < shape->leastWords * bytesPerWord ||
        bytes > rest.size_bytes())
      return bad(at, text("an operation claims an impossible size of {0} bytes", bytes));
    appendLifted(txn.commands,
                 decodeOperation(code, *shape, rest.first(bytes / bytesPerWord), txn.loader));
    // The patches so far were taken to hold the aperture.
    if (txn.loader != loader)
      return decodeWords(words, txn.loader);
    at += bytes / bytesPerWord;
  }
  if (at != end)
    return bad(
        at, text("the header's size does not agree with its {0}", plural(words[2], "operation")));
  return txn;
}

llvm::StringRef textOf(BlobView file) {
  llvm::StringRef rest = charsOf(file);
  rest.consume_front("\xEF\xBB\xBF");
  return rest.ltrim();
}

/// Takes a word, and the white space after it, from the front of `rest`.
std::optional<std::uint32_t> takeHexWord(llvm::StringRef &rest) {
  llvm::StringRef digits = rest.take_until(llvm::isSpace);
  const std::size_t taken = digits.size();
  const bool prefixed = digits.consume_front_insensitive("0x");
  std::uint32_t word = 0;
  if ((!prefixed && digits.size() != 8) || digits.getAsInteger(16, word))
    return std::nullopt;
  rest = rest.drop_front(taken).ltrim();
  return word;
}

bool isHexText(BlobView file) {
  llvm::StringRef rest = textOf(file);
  return takeHexWord(rest).has_value();
}

} // namespace

Bytes txnSize(const Command &command) {
  using Count = std::int64_t;
  return toBytes(Words(std::visit(
      Overloaded{[](const cmd::WriteBd &write) -> Count {
                   const int words = write.sent.wordsOn(write.tile.kind());
                   return (words == 0 || write.sent.joined ? 0 : length::blockHead) + words +
                          (write.bd->argument && write.sent.patches ? length::patch : 0);
                 },
                 [](const cmd::PatchBd &) -> Count { return length::patch; },
                 [](const cmd::Sync &) -> Count { return length::sync; },
                 [](const cmd::Push &) -> Count { return length::write; },
                 [](const cmd::SetLock &) -> Count { return length::write; },
                 [](const cmd::Write &) -> Count { return length::write; },
                 [](const cmd::MaskWrite &) -> Count { return length::masked; },
                 [](const cmd::Poll &) -> Count { return length::masked; },
                 [](const cmd::LoadPdi &) -> Count { return length::loadPdi; },
                 [](const cmd::BlockWrite &block) -> Count {
                   return length::blockHead + std::ssize(block.words);
                 },
                 [](const cmd::Verbatim &verbatim) -> Count { return std::ssize(verbatim.words); }},
      command.action)));
}

Bytes txnSize(const Commands &commands) {
  Bytes size = toBytes(Words(length::header));
  for (const Command &command : commands)
    size += txnSize(command);
  return size;
}

Blob encodeTxn(Device device, const Commands &commands, Loader loader) {
  Encoder encoder(txnSize(commands), loader);
  for (const Command &command : commands)
    std::visit(encoder, command.action);
  return std::move(encoder).finish(device);
}

Result<Txn> decodeTxn(BlobView file) {
  if (!isHexText(file))
    return decodeWords(wordsOf(file));
  WordList words;
  for (llvm::StringRef rest = textOf(file); !rest.empty();) {
    const std::optional<std::uint32_t> word = takeHexWord(rest);
    if (!word) {
      const llvm::StringRef before = charsOf(file.first(file.size() - rest.size()));
      const auto line = std::max(before.count('\n'), before.count('\r')) + 1;
      return fail(problem::badBinary, "expected a word of eight hexadecimal digits",
                  {static_cast<int>(line), 1});
    }
    words.push_back(*word);
  }
  return decodeWords(words);
}

bool looksLikeTxn(BlobView file) {
  if (!holds(file, 0, sizeof(std::uint16_t)))
    return false;
  const auto version = load<std::uint16_t>(file, 0);
  return version == version01 || version == version10 || isHexText(file);
}

cmd::Verbatim preemption(std::uint32_t level) {
  return {{raw(Opcode::Preempt) | byte1.put(level)}};
}

std::optional<std::uint32_t> preemptionLevelOf(const cmd::Verbatim &verbatim) {
  if (verbatim.words.size() != 1 || byte0.get(verbatim.words[0]) != raw(Opcode::Preempt))
    return std::nullopt;
  return byte1.get(verbatim.words[0]);
}

cmd::Verbatim createScratchpad(std::uint32_t usage, std::uint32_t size) {
  return {{raw(Opcode::CreateScratchpad) | byte1.put(usage), size, 0, 0}};
}

cmd::Verbatim updateFromScratchpad(Address address, std::uint32_t parameter, std::uint32_t function,
                                   std::uint32_t operand) {
  return {{raw(Opcode::UpdateRegister) | byte1.put(parameter) | byte2.put(function), operand,
           raw(address)}};
}

cmd::Verbatim patchOfRegister(Address address, ArgumentIndex argument, Bytes offset) {
  const PatchWords words =
      patchWords(address, raw(argument), offset.count + apertureOf(raw(argument), Loader::Xclbin));
  return {{words.begin(), words.end()}};
}

bool isInert(const cmd::Verbatim &verbatim) {
  return verbatim.words.empty() ||
         llvm::is_contained(
             {Opcode::Noop, Opcode::Preempt, Opcode::ReadRegisters, Opcode::RecordTimer},
             static_cast<Opcode>(byte0.get(verbatim.words[0])));
}

} // namespace sluice::binary
