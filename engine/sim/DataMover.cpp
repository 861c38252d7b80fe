#include "engine/sim/DataMover.h"

#include <llvm/Support/Endian.h>

#include <algorithm>

namespace sluice::sim {
namespace {

void copy(const Memory &from, Bytes source, Memory &to, Bytes target, Bytes size) {
  std::copy_n(from.bytes.begin() + source.count, size.count, to.bytes.begin() + target.count);
  std::copy_n(from.known.begin() + source.count, size.count, to.known.begin() + target.count);
}

void storeWord(Memory &memory, Bytes at, std::uint32_t word) {
  llvm::support::endian::write32le(&memory.bytes[at.count], word);
  std::fill_n(memory.known.begin() + at.count, bytesPerWord, 1);
}

void reserve(Memory &stream, Bytes size) {
  if (stream.size() < size)
    stream = Memory(size);
}

} // namespace

template <typename Visit, typename Pad>
void DataMover::walk(Words count, Visit visit, Pad pad) {
  constexpr Bytes word(bytesPerWord);
  for (Words done; done < count;) {
    const Stretch stretch = m_walker.next(count - done);
    const Bytes position = toBytes(done);
    const Bytes first = m_base + toBytes(stretch.offset);
    done += stretch.count;
    if (stretch.padding) {
      pad(position, toBytes(stretch.count));
    } else if (stretch.step == Words(1)) {
      const Bytes size = std::min(toBytes(stretch.count), m_memory->size() - first);
      if (first >= Bytes(0) && size > Bytes(0))
        visit(first, position, size);
    } else {
      for (std::int64_t index = 0; index < stretch.count.count; ++index) {
        const Bytes address = first + toBytes(stretch.step * index);
        if (address >= Bytes(0) && address + word <= m_memory->size())
          visit(address, position + word * index, word);
      }
    }
  }
}

void DataMover::gather(Words count, Memory &stream) {
  reserve(stream, toBytes(count));
  std::fill_n(stream.known.begin(), toBytes(count).count, 0);
  walk(
      count,
      [&](Bytes address, Bytes position, Bytes size) {
        copy(*m_memory, address, stream, position, size);
      },
      [&](Bytes position, Bytes size) {
        for (Bytes at = position; at < position + size; at += Bytes(bytesPerWord))
          storeWord(stream, at, m_padding);
      });
}

void DataMover::scatter(Words count, const Memory &stream, Bytes from) {
  walk(
      count,
      [&](Bytes address, Bytes position, Bytes size) {
        copy(stream, from + position, *m_memory, address, size);
      },
      [](Bytes, Bytes) {});
}

void putWord(Memory &stream, std::uint32_t word) {
  reserve(stream, Bytes(bytesPerWord));
  storeWord(stream, Bytes(0), word);
}

} // namespace sluice::sim
