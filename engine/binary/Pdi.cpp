#include "engine/binary/Pdi.h"

#include "engine/binary/LittleEndian.h"
#include "engine/binary/RegisterWrites.h"

#include <llvm/Support/MathExtras.h>

#include <algorithm>
#include <numeric>

namespace sluice::binary {
namespace {

/// Every header ends in the checksum of its other words.
std::uint32_t checksumOf(WordView header) {
  return ~std::accumulate(header.begin(), header.end() - 1, std::uint32_t{0});
}

bool startsWith(BlobView file, WordView magic) {
  return holds(file, 0, magic.size_bytes()) &&
         std::ranges::equal(wordsOf(file.first(magic.size_bytes())), magic);
}

/// Block data and whole CDOs are aligned to this many words.
constexpr std::size_t alignment = 4;

namespace cdo {

constexpr std::array<std::uint32_t, 2> magic{4, 0x004F4443};
constexpr std::uint32_t version = 0x200;
constexpr std::size_t headerWords = 5;
constexpr std::size_t lengthAt = 3;

enum class Code : std::uint16_t {
  End = 0x100,
  Poll = 0x101,
  MaskWrite = 0x102,
  Write = 0x103,
  Delay = 0x104,
  BlockWrite = 0x105,
  WidePoll = 0x106,
  WideMaskWrite = 0x107,
  WideWrite = 0x108,
  Fill = 0x10C,
  Noop = 0x111,
  Marker = 0x119
};

constexpr BitField code{0, 16};
/// Its maximum means that the next word holds the true count.
constexpr BitField count{16, 8};

/// Fills may stand for no more words than the array's memories hold.
constexpr std::size_t mostFilledWords = 2 << 20;

class Encoder {
public:
  void operator()(const cmd::Write &write) {
    start(Code::Write, 2);
    append({{raw(write.address), write.value}});
  }
  void operator()(const cmd::MaskWrite &write) {
    start(Code::MaskWrite, 3);
    append({{raw(write.address), write.mask, write.value}});
  }
  void operator()(const cmd::BlockWrite &block) {
    const std::size_t payload = 2 + block.words.size();
    const std::size_t dataAt = m_words.size() + (payload < count.maximum() ? 3 : 4);
    if (const std::size_t filler = llvm::alignTo(dataAt, alignment) - dataAt; filler != 0) {
      start(Code::Noop, filler - 1);
      m_words.resize(m_words.size() + filler - 1);
    }
    start(Code::BlockWrite, payload);
    append({{0, raw(block.address)}});
    append(block.words);
  }

  void append(WordView words) { m_words.insert(m_words.end(), words.begin(), words.end()); }

  Blob finish() && {
    m_words[lengthAt] = m_words.size() - headerWords;
    m_words[headerWords - 1] = checksumOf(WordView(m_words).first(headerWords));
    return blobOf(m_words);
  }

private:
  void start(Code command, std::size_t payload) {
    m_words.push_back(raw(command) | count.put(std::min<std::size_t>(payload, count.maximum())));
    if (payload >= count.maximum())
      m_words.push_back(payload);
  }

  WordList m_words{magic[0], magic[1], version, 0, 0};
};

class Decoder {
public:
  /// Appends the commands of a whole CDO, which may be followed by padding.
  Result<void> read(WordView words) {
    const auto bad = [](std::size_t word, const std::string &what) {
      return damaged("CDO", word * bytesPerWord, what);
    };
    if (words.size() < headerWords || !std::ranges::equal(words.first(magic.size()), magic))
      return bad(0, "the header is missing");
    if (words[headerWords - 1] != checksumOf(words.first(headerWords)))
      return bad(0, "the header's checksum is wrong");
    const std::size_t end = headerWords + words[lengthAt];
    if (end > words.size())
      return bad(words.size(),
                 text("it ends, but its header promises {0} bytes", end * bytesPerWord));

    for (std::size_t at = headerWords; at < end;) {
      const bool extended = count.get(words[at]) == count.maximum();
      const std::size_t payloadAt = at + (extended ? 2 : 1);
      if (payloadAt > end)
        return bad(at, "the last command is cut short");
      const std::size_t payload = extended ? words[at + 1] : count.get(words[at]);
      if (payload > end - payloadAt)
        return bad(at, "the last command is cut short");
      if (!decode(words.subspan(at, payloadAt - at + payload), words.subspan(payloadAt, payload)))
        return bad(at, text("the command {0:x8} is unknown or has bad operands", words[at]));
      if (static_cast<Code>(code.get(words[at])) == Code::End)
        break;
      at = payloadAt + payload;
    }
    return {};
  }

  Commands take() && { return std::move(m_commands); }

private:
  bool decode(WordView whole, WordView operands) {
    const auto command = static_cast<Code>(code.get(whole[0]));
    if (llvm::is_contained({Code::WideWrite, Code::WideMaskWrite, Code::BlockWrite, Code::Fill},
                           command)) {
      if (operands.size() < 2 || operands[0] != 0)
        return false;
      operands = operands.subspan(1);
    }
    switch (command) {
    case Code::Write:
    case Code::WideWrite:
      return operands.size() == 2 && add({cmd::Write{Address{operands[0]}, operands[1]}});
    case Code::MaskWrite:
    case Code::WideMaskWrite:
      return operands.size() == 3 &&
             add({cmd::MaskWrite{Address{operands[0]}, operands[2], operands[1]}});
    case Code::BlockWrite:
      return add({cmd::BlockWrite{Address{operands[0]}, {operands.begin() + 1, operands.end()}}});
    case Code::Fill:
      if (operands.size() != 3 || operands[1] > mostFilledWords - m_filled)
        return false;
      m_filled += operands[1];
      return add({cmd::BlockWrite{Address{operands[0]}, WordList(operands[1], operands[2])}});
    case Code::Poll:
    case Code::WidePoll:
    case Code::Delay:
    case Code::Marker:
      return add({cmd::Verbatim{{whole.begin(), whole.end()}}});
    case Code::End:
    case Code::Noop:
      return true;
    }
    return false;
  }

  bool add(Command command) {
    appendLifted(m_commands, std::move(command));
    return true;
  }

  Commands m_commands;
  std::size_t m_filled = 0;
};

} // namespace cdo

/// Places and lengths count words, as those stored in a PDI do.
namespace pdi {

constexpr std::array<std::uint32_t, 4> preamble{0xDD, 0x11223344, 0x55667788, 0x99AABBCC};

struct Table {
  static constexpr std::size_t at = preamble.size();
  static constexpr std::size_t words = 32;
  static constexpr std::size_t partitionCount = 3;
  static constexpr std::size_t firstPartition = 4;
};

struct Image {
  static constexpr std::size_t at = Table::at + Table::words;
  static constexpr std::size_t words = 16;
};

struct Partition {
  static constexpr std::size_t at = Image::at + Image::words;
  static constexpr std::size_t words = 32;
  static constexpr std::size_t length = 1;
  static constexpr std::size_t next = 3;
  static constexpr std::size_t data = 8;
  static constexpr std::size_t attributes = 9;
  static constexpr BitField type{24, 3};
  static constexpr std::uint32_t cdoType = 2;
};

constexpr std::uint32_t dataAt = Partition::at + Partition::words;

template <typename Header>
void appendHeader(WordList &out, std::array<std::uint32_t, Header::words> header) {
  header.back() = checksumOf(header);
  out.insert(out.end(), header.begin(), header.end());
}

template <typename Header>
Result<WordView> headerAt(WordView words, std::size_t at) {
  if (at + Header::words > words.size())
    return damaged("PDI", at * bytesPerWord, "a header lies past the end");
  const WordView header = words.subspan(at, Header::words);
  if (header.back() != checksumOf(header))
    return damaged("PDI", at * bytesPerWord, "a header's checksum is wrong");
  return header;
}

} // namespace pdi
} // namespace

Result<Blob> encodeCdo(const Commands &commands) {
  cdo::Encoder encoder;
  for (const Command &command : commands) {
    const auto *write = std::get_if<cmd::WriteBd>(&command.action);
    if (const auto *verbatim = std::get_if<cmd::Verbatim>(&command.action))
      encoder.append(verbatim->words);
    else if ((write && write->bd->argument) || !visitRaw(command, encoder))
      return fail(problem::brokenRule,
                  "a static configuration cannot wait or use a host buffer; move this into the "
                  "runtime sequence",
                  command.location);
  }
  return std::move(encoder).finish();
}

Result<Commands> decodeCdo(BlobView cdo) {
  cdo::Decoder decoder;
  return decoder.read(wordsOf(cdo)).map([&] { return std::move(decoder).take(); });
}

Blob encodePdi(BlobView cdo) {
  using namespace pdi;
  using namespace std::string_view_literals;
  constexpr std::uint32_t formatVersion = 0x00040000;
  constexpr std::uint32_t deviceId = 0x14CA8093;
  constexpr std::uint32_t partialImage = 0x50504449;
  constexpr std::uint32_t headerLengths = Partition::words << 16 | Image::words << 8 | Table::words;
  constexpr std::uint32_t extendedDeviceId = 1;
  constexpr std::uint32_t arrayImageId = 0x1C000000;
  constexpr std::uint32_t cdoAttributes = Partition::type.put(Partition::cdoType) | 6;
  const WordList name = wordsOf(viewOf("aie_image\0\0\0"sv));
  const auto exact = static_cast<std::uint32_t>(cdo.size() / bytesPerWord);
  const auto padded = static_cast<std::uint32_t>(llvm::alignTo(exact, alignment));

  WordList headers(preamble.begin(), preamble.end());
  appendHeader<Table>(headers, {formatVersion, 1, Image::at, 1, Partition::at, 0, deviceId, 0, 0, 0,
                                partialImage, headerLengths, Image::words + Partition::words, 0, 0,
                                0, 0, extendedDeviceId});
  appendHeader<Image>(headers,
                      {Partition::at, 1, 0, 0, name[0], name[1], name[2], 0, arrayImageId});
  appendHeader<Partition>(
      headers, {padded, exact, padded, 0, 0, 0, allBits, allBits, dataAt, cdoAttributes, 1});

  Blob file = blobOf(headers);
  file.insert(file.end(), cdo.begin(), cdo.end());
  file.resize(std::size_t{dataAt + padded} * bytesPerWord);
  return file;
}

Result<Commands> decodePdi(BlobView file) {
  using namespace pdi;
  if (!looksLikePdi(file))
    return damaged("PDI", 0, "the preamble is missing");
  const WordList words = wordsOf(file);
  const Result<WordView> table = headerAt<Table>(words, Table::at);
  if (!table)
    return tl::unexpected(table.error());

  cdo::Decoder decoder;
  std::size_t at = (*table)[Table::firstPartition];
  // Partitions lie one after another, which also rules out a loop of headers.
  std::size_t dataEnd = 1;
  for (std::uint32_t left = (*table)[Table::partitionCount]; left > 0; --left) {
    const Result<WordView> header = headerAt<Partition>(words, at);
    if (!header)
      return tl::unexpected(header.error());
    if (Partition::type.get((*header)[Partition::attributes]) != Partition::cdoType)
      return damaged("PDI", at * bytesPerWord,
                     "a partition is not a CDO, so this is not for an NPU");
    const std::size_t start = (*header)[Partition::data];
    const std::size_t length = (*header)[Partition::length];
    if (start < dataEnd || start + length > words.size())
      return damaged("PDI", at * bytesPerWord, "a partition overlaps another or lies past the end");
    if (const Result<void> read = decoder.read(WordView(words).subspan(start, length)); !read)
      return tl::unexpected(read.error());
    dataEnd = start + length;
    at = (*header)[Partition::next];
  }
  return std::move(decoder).take();
}

bool looksLikeCdo(BlobView file) { return startsWith(file, cdo::magic); }

bool looksLikePdi(BlobView file) { return startsWith(file, pdi::preamble); }

} // namespace sluice::binary
