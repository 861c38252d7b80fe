#pragma once

#include "engine/binary/Blob.h"
#include "engine/program/Program.h"

#include <optional>
#include <string>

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
  /// Which of Xclbin::kernels(). If an xclbin has several and this is empty, the first is read and
  /// the verdict is undecided.
  std::optional<std::size_t> kernel;
};

struct Imported {
  /// Its cores have no code, and its host buffers are as large as the sequence needs.
  Program program;
  /// The disassembly, to which all of the Program's locations refer.
  std::string listing;
};

/// Reads a configuration (xclbin, PDI, CDO or TXN), a sequence (TXN), or one of each in either
/// order. A sequence that comes without any configuration gets a `notModelled` problem.
Result<Imported> importProgram(std::span<const BinaryFile> files);

} // namespace sluice::binary
