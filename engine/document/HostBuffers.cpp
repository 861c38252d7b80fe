#include "engine/document/HostBuffers.h"

#include "engine/binary/Blob.h"
#include "engine/document/Files.h"
#include "engine/document/ProblemKinds.h"
#include "engine/sim/Simulator.h"
#include "engine/target/Text.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Endian.h>
#include <llvm/Support/MathExtras.h>

namespace sluice::document {
namespace {

constexpr llvm::StringLiteral npyMagic = "\x93NUMPY";

/// The text that follows `'key':` in an array's header, which is a Python dictionary.
llvm::StringRef valueOf(llvm::StringRef header, llvm::StringRef key) {
  return header.split(key).second.split(':').second.ltrim();
}

struct NpyArray {
  /// NumPy's name for the element type, such as "<i4".
  llvm::StringRef type;
  llvm::StringRef data;
};

Result<NpyArray> parseNpy(llvm::StringRef file) {
  const auto bad = [](const char *why) { return fail(problem::badHostBuffer, why); };
  constexpr std::size_t lengthAt = 8;
  if (file.size() < lengthAt + 4)
    return bad("the .npy file is cut short");
  const bool wide = file[npyMagic.size()] >= 2;
  const std::size_t headerSize = wide ? llvm::support::endian::read32le(file.data() + lengthAt)
                                      : llvm::support::endian::read16le(file.data() + lengthAt);
  file = file.drop_front(lengthAt + (wide ? 4 : 2));
  if (headerSize > file.size())
    return bad("the .npy file is cut short");
  const llvm::StringRef header = file.take_front(headerSize);
  const NpyArray array{
      valueOf(header, "descr").substr(1).take_until([](char c) { return c == '\'' || c == '"'; }),
      file.drop_front(headerSize)};

  std::uint64_t size = 0;
  if (array.type.size() < 3 || !llvm::StringRef("biufcV").contains(array.type[1]) ||
      array.type.drop_front(2).getAsInteger(10, size))
    return bad("the .npy file does not hold plain numbers");
  if (array.type.front() == '>' && size > 1)
    return bad("the .npy array is big-endian; convert it with astype() before saving");

  llvm::StringRef shape = valueOf(header, "shape");
  if (!shape.consume_front("("))
    return bad("the .npy file has no shape");
  int longAxes = 0;
  for (const llvm::StringRef entry : llvm::split(shape.split(')').first, ',')) {
    std::uint64_t extent = 1;
    if (!entry.trim().empty() && entry.trim(" L").getAsInteger(10, extent))
      return bad("the .npy file has no shape");
    size = llvm::SaturatingMultiply(size, extent);
    longAxes += extent > 1 ? 1 : 0;
  }
  if (longAxes > 1 && valueOf(header, "fortran_order").starts_with("True"))
    return bad("the .npy array is in Fortran order; save np.ascontiguousarray() of it");
  if (size != array.data.size())
    return bad("the .npy file does not have the size that its header states");
  return array;
}

/// NumPy has no bf16, block floats or integers narrower than a byte. Those are saved as their bits.
std::string npyTypeOf(const Layout &layout) {
  const llvm::StringRef name = layout.elementType;
  char kind = 'u';
  if (name == "f16" || name == "f32" || name == "f64")
    kind = 'f';
  else if (name.starts_with("i") || name.starts_with("si"))
    kind = 'i';
  return text("<{0}{1}", kind, layout.elementBits / 8);
}

std::string npyHeader(const Layout &layout, std::int64_t size) {
  const int itemSize = layout.elementBits / 8;
  const bool typed = layout.elementBits % 8 == 0 && itemSize <= 8 &&
                     llvm::isPowerOf2_32(itemSize) && size % itemSize == 0;
  const std::int64_t count = typed ? size / itemSize : size;
  const bool shaped = !layout.shape.empty() && llvm::product_of(layout.shape) == count;
  std::string shape;
  for (const std::int64_t extent : shaped ? layout.shape : std::vector{count})
    shape += text("{0}, ", extent);

  std::string header = "{'descr': '" + (typed ? npyTypeOf(layout) : "|u1") +
                       "', 'fortran_order': False, 'shape': (" + shape + "), }";
  constexpr std::size_t prefixSize = 10;
  header.resize(llvm::alignTo(prefixSize + header.size() + 1, 64) - prefixSize - 1, ' ');
  header += '\n';
  std::string prefix = npyMagic.str() + std::string{1, 0, 0, 0};
  llvm::support::endian::write16le(&prefix[prefixSize - 2], header.size());
  return prefix + header;
}

} // namespace

Result<sim::Memory> decodeHostBuffer(std::string_view bytes, const Argument &argument) {
  NpyArray array{.data = bytes};
  if (array.data.starts_with(npyMagic)) {
    const Result<NpyArray> parsed = parseNpy(bytes);
    if (!parsed)
      return tl::unexpected(parsed.error());
    array = *parsed;
  }
  // Without a declared shape, the size is only what the sequence touches.
  const Bytes given(std::ssize(array.data));
  if (argument.size &&
      (argument.layout.shape.empty() ? given < *argument.size : given != *argument.size))
    return fail(problem::badHostBuffer,
                text("it holds {0}{1}, but the argument takes {2} of {3}",
                     plural(std::ssize(array.data), "byte"),
                     array.type.empty() ? "" : " of type " + array.type.str(),
                     plural(argument.size->count, "byte"), argument.layout.elementType));
  return sim::Memory(std::span(array.data.bytes_begin(), array.data.size()));
}

Result<sim::Memory> readHostBuffer(const std::filesystem::path &path, const Argument &argument) {
  return readFile(path).and_then([&](const std::string &bytes) {
    return decodeHostBuffer(bytes, argument).map_error([&](Problem problem) {
      problem.message = text("cannot use {0}: {1}", path.native(), problem.message);
      return problem;
    });
  });
}

std::string encodeHostBuffer(const std::filesystem::path &path, std::span<const std::uint8_t> bytes,
                             const Argument &argument) {
  std::string header =
      path.extension() == ".npy" ? npyHeader(argument.layout, std::ssize(bytes)) : "";
  return std::move(header.append(binary::charsOf(bytes)));
}

Result<void> writeHostBuffer(const std::filesystem::path &path, std::span<const std::uint8_t> bytes,
                             const Argument &argument) {
  return writeFile(path, encodeHostBuffer(path, bytes, argument));
}

std::optional<Problem> zeroUnknownBytes(sim::Memory &memory, ArgumentIndex argument) {
  const auto first = std::ranges::find(memory.known, 0);
  if (first == memory.known.end())
    return std::nullopt;
  for (const auto &[byte, known] : llvm::zip_equal(memory.bytes, memory.known))
    byte = known != 0 ? byte : 0;
  return Problem{problem::unknownOutput,
                 text("{0} of the {1} of host buffer {2} are unknown, the first at byte {3}, and "
                      "are saved as zeros",
                      std::ranges::count(memory.known, 0), plural(memory.size().count, "byte"),
                      argument, first - memory.known.begin()),
                 {},
                 {{"a byte is unknown if nothing stored it, or if it comes from an external kernel "
                   "or from an input that was not given"}}};
}

sim::Trace simulateData(const Snapshot &snapshot, HostBuffers inputs, const std::stop_token &stop) {
  sim::Settings settings = settingsOf(snapshot.options, stop);
  settings.data = sim::DataMode::Exact;
  // A design that needs more than the least buffering is reported, but still has outputs.
  if (snapshot.trace.outcome == sim::Outcome::Stuck || snapshot.report.verdict == Verdict::Hazard)
    settings.buffering = sim::Buffering::Most;
  settings.inputs.push_back(std::move(inputs));
  return sim::simulate(snapshot.program, settings);
}

} // namespace sluice::document
