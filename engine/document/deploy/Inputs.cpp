#include "engine/document/deploy/Inputs.h"

#include "engine/binary/BdTable.h"

#include <llvm/ADT/APFloat.h>
#include <llvm/ADT/StringSwitch.h>

#include <cmath>
#include <random>

namespace sluice::deploy {
namespace {

/// Null for integers, and for types of which any bits are a sensible value.
const llvm::fltSemantics *floatFormatOf(const Layout &layout) {
  return llvm::StringSwitch<const llvm::fltSemantics *>(layout.elementType)
      .Case("bf16", &llvm::APFloat::BFloat())
      .Case("f16", &llvm::APFloat::IEEEhalf())
      .Case("f32", &llvm::APFloat::IEEEsingle())
      .Case("f64", &llvm::APFloat::IEEEdouble())
      .Default(nullptr);
}

std::uint64_t bitsOf(double number, const llvm::fltSemantics &format) {
  llvm::APFloat value(number);
  bool inexact = false;
  value.convert(format, llvm::RoundingMode::TowardZero, &inexact);
  return value.bitcastToAPInt().getZExtValue();
}

} // namespace

binary::Blob contentsOf(const Input &input, const Layout &layout, Bytes size) {
  binary::Blob bytes = input.pattern == Input::Pattern::Given ? input.contents : binary::Blob();
  bytes.resize(size.count);
  if (input.pattern == Input::Pattern::Zeros || input.pattern == Input::Pattern::Given)
    return bytes;

  const llvm::fltSemantics *format = floatFormatOf(layout);
  const std::size_t width = std::clamp(layout.elementBits / 8, 1, 8);
  // The generator's own output is the same everywhere, unlike that of the standard distributions.
  std::mt19937_64 random(input.seed);
  const bool counting = input.pattern == Input::Pattern::Counting;
  for (std::size_t at = 0; at < bytes.size(); at += width) {
    std::uint64_t bits = counting ? at / width : random();
    if (format)
      bits = bitsOf(counting ? static_cast<double>(bits)
                             : std::ldexp(static_cast<std::int64_t>(bits), -63),
                    *format);
    for (std::size_t byte = at; byte < std::min(at + width, bytes.size()); ++byte, bits >>= 8)
      bytes[byte] = static_cast<std::uint8_t>(bits);
  }
  return bytes;
}

std::vector<HostUse> hostUseOf(const Program &program) {
  std::vector<HostUse> uses(program.arguments.size());
  for (const auto &[use, argument] : llvm::zip_equal(uses, program.arguments))
    use.size = argument.size.value_or(Bytes(0));
  if (!program.sequence)
    return uses;

  binary::BdTable bds;
  for (const Commands *commands : {&program.configurations.front().setup, &*program.sequence})
    for (const Command &command : *commands) {
      bds.apply(command);
      const auto *push = std::get_if<cmd::Push>(&command.action);
      if (!push || push->channel.tile.kind() != TileKind::Shim)
        continue;
      bds.run(*push, [&](BdId, const binary::BdTable::Slot &slot) {
        if (!slot.bd.argument)
          return;
        const std::size_t index = raw(*slot.bd.argument);
        uses.resize(std::max(uses.size(), index + 1));
        HostUse &use = uses[index];
        use.size = std::max(use.size, endOf(slot.bd));
        (push->channel.direction == Direction::MM2S ? use.read : use.written) = true;
      });
    }
  return uses;
}

} // namespace sluice::deploy
