#pragma once

#include "engine/binary/Blob.h"
#include "engine/program/Problem.h"
#include "engine/target/Device.h"

#include <string>

namespace sluice::binary {

/// The container that XRT loads. It keeps the sections that it does not understand.
class Xclbin {
public:
  /// An entry point that runs on the array.
  struct Kernel {
    std::string name;
    int id = 0;
    int hostBuffers = 0;
    /// False in files from before TXNs, which can be read but not run.
    bool takesTxn = true;
  };

  /// The default of aiecc, which users' host programs look for.
  static constexpr std::string_view ownKernelName = "MLIR_AIE";

  /// With one kernel, of that name.
  Xclbin(Device device, int hostBuffers, BlobView pdi);
  static Result<Xclbin> read(BlobView file);
  static bool looksLike(BlobView file);

  /// Never empty.
  [[nodiscard]] const std::vector<Kernel> &kernels() const { return m_kernels; }
  /// The width of the partition that it asks for.
  [[nodiscard]] int columns() const;
  /// Valid until the next change.
  [[nodiscard]] BlobView pdi(std::size_t kernel) const;
  /// The kernel has a PDI of at least one byte.
  void replacePdi(std::size_t kernel, BlobView pdi);

  /// Unsigned, and with a UUID that follows from the contents, as XRT tells files apart by it.
  [[nodiscard]] Blob write() const;

private:
  enum class SectionKind : std::uint32_t;
  struct Section {
    SectionKind kind;
    std::string name;
    Blob contents;
  };

  Xclbin() = default;
  /// Empty if there is no such section.
  [[nodiscard]] BlobView section(SectionKind kind) const;
  Result<void> findKernels();

  Blob m_header;
  std::vector<Section> m_sections;
  std::vector<Kernel> m_kernels;
  /// For each kernel, where its PDI's record lies in the partition section.
  std::vector<std::size_t> m_pdiRecords;
  /// Every place in the partition section that holds an offset into it.
  std::vector<std::size_t> m_offsetFields;
};

} // namespace sluice::binary
