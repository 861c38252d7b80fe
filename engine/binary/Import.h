#pragma once

#include "engine/binary/Blob.h"
#include "engine/program/Program.h"

#include <optional>
#include <string>
#include <variant>

namespace sluice::binary {

enum class Format : std::uint8_t { Txn, Cdo, Pdi, Xclbin };

/// "TXN", "xclbin" and so on.
std::string toString(Format format);

/// By the first bytes. Empty for anything else, such as IR.
std::optional<Format> formatOf(BlobView file);

struct BinaryFile {
  /// For messages and the listing's headings.
  std::string name;
  BlobView contents;
  /// Which of Xclbin::kernels(): a position, or a name, which matters only where there are several.
  /// If none of several is chosen, the first is read and the verdict is undecided.
  std::variant<std::monostate, std::size_t, std::string> kernel;
};

struct Imported {
  /// Its cores have no code, and its host buffers are as large as the sequence needs.
  Program program;
  /// The disassembly, to which all of the Program's locations refer.
  std::string listing;
  /// The names of an xclbin's kernels. The configuration has that of the one that was read.
  std::vector<std::string> kernels;
};

/// Reads a configuration (xclbin, PDI, CDO or TXN), a sequence (TXN), or one of each in either
/// order. A sequence that comes without any configuration gets a `notModelled` problem.
Result<Imported> importProgram(std::span<const BinaryFile> files);

} // namespace sluice::binary
