#include "engine/binary/Xclbin.h"

#include "engine/binary/LittleEndian.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>
#include <llvm/Support/SHA256.h>

#include <algorithm>
#include <map>

namespace sluice::binary {

enum class Xclbin::SectionKind : std::uint32_t {
  Metadata = 2,
  Memories = 6,
  Connectivity = 7,
  Instances = 8,
  GroupMemories = 26,
  GroupConnectivity = 27,
  Partition = 32
};

namespace {

// Each namespace below is one kind of record: its size, and the byte offsets of its fields.

namespace header {
constexpr std::string_view magic{"xclbin2\0", 8};
constexpr std::size_t signatureEnd = 0x128;
constexpr std::size_t fileLength = 0x130;
constexpr std::size_t majorVersion = 0x14A;
constexpr std::size_t minorVersion = 0x14B;
constexpr std::size_t uuid = 0x1A0;
constexpr std::size_t sectionCount = 0x1C0;
constexpr std::size_t size = 0x1C8;
} // namespace header

namespace entry {
constexpr std::size_t name = 4;
constexpr std::size_t nameLength = 16;
constexpr std::size_t offset = 24;
constexpr std::size_t length = 32;
constexpr std::size_t size = 40;
} // namespace entry

namespace memory {
constexpr std::size_t first = 8;
constexpr std::size_t used = 1;
constexpr std::size_t kibibytes = 8;
constexpr std::size_t base = 16;
constexpr std::size_t tag = 24;
constexpr std::size_t size = 40;
} // namespace memory

namespace instance {
constexpr std::size_t first = 8;
constexpr std::size_t flags = 4;
constexpr std::size_t kernelId = 6;
constexpr std::size_t base = 8;
constexpr std::size_t name = 16;
constexpr std::size_t size = 80;
/// The type of a kernel that firmware runs, and its flag for running on the array.
constexpr std::uint32_t firmwareType = 7;
constexpr std::uint16_t arrayFlag = 1;
} // namespace instance

namespace connection {
constexpr std::size_t first = 4;
constexpr std::size_t instance = 4;
constexpr std::size_t size = 12;
} // namespace connection

// In the partition section a string is an offset, and an array is a count and then an offset.

namespace partition {
constexpr std::size_t name = 4;
constexpr std::size_t operationsPerCycle = 8;
constexpr std::size_t columns = 32;
constexpr std::size_t startColumns = 40;
constexpr std::size_t pdis = 120;
constexpr std::size_t commit = 128;
constexpr std::size_t size = 184;
} // namespace partition

namespace image {
constexpr std::size_t bytes = 16;
constexpr std::size_t groups = 24;
constexpr std::size_t size = 96;
} // namespace image

namespace group {
constexpr std::size_t type = 4;
constexpr std::size_t pdiId = 8;
constexpr std::size_t kernelIds = 16;
constexpr std::size_t prerequisites = 24;
constexpr std::size_t size = 96;
} // namespace group

constexpr std::size_t alignment = 8;
constexpr std::size_t uuidLength = 16;
constexpr std::size_t arrayOffset = 4;
constexpr std::uint16_t ownKernelId = 0x901;
/// The arguments are an opcode, the TXN, its length, and then the host buffers.
constexpr int txnArgument = 1;
constexpr int firstBufferArgument = 3;
/// The firmware reads this many addresses whatever a kernel declares.
constexpr int leastHostBuffers = 5;
/// Far more sections, kernels or PDIs than any real file has.
constexpr std::uint32_t mostRecords = 1024;

std::size_t appendAligned(Blob &blob, BlobView contents) {
  const std::size_t at = llvm::alignTo(blob.size(), alignment);
  blob.resize(at);
  blob.insert(blob.end(), contents.begin(), contents.end());
  return at;
}

void storeText(Blob &blob, std::size_t at, std::string_view name) {
  std::ranges::copy(name, &blob[at]);
}

std::string loadText(BlobView field) { return {field.begin(), std::ranges::find(field, 0)}; }

void storeArray(Blob &blob, std::size_t at, std::size_t count, std::size_t offset) {
  store(blob, at, count);
  store(blob, at + arrayOffset, offset);
}

void storeUuid(Blob &blob, std::size_t at, BlobView contents) {
  const auto hash = llvm::SHA256::hash(llvm::ArrayRef(contents.data(), contents.size()));
  std::copy_n(hash.begin(), uuidLength, &blob[at]);
}

/// Where the records of an array start. Empty if they do not all lie inside.
std::optional<std::vector<std::size_t>> recordsOf(BlobView blob, std::size_t countAt,
                                                  std::size_t first, std::size_t size) {
  if (!holds(blob, countAt, bytesPerWord))
    return std::nullopt;
  const std::uint32_t count = load(blob, countAt);
  if (count > mostRecords || !holds(blob, first, count * size))
    return std::nullopt;
  std::vector<std::size_t> records(count);
  for (std::size_t index = 0; index < count; ++index)
    records[index] = first + index * size;
  return records;
}

auto arrayAt(BlobView blob, std::size_t at, std::size_t size) {
  return recordsOf(blob, at, load(blob, at + arrayOffset), size);
}

Blob memoriesSection() {
  constexpr std::uint8_t dram = 2;
  constexpr std::uint64_t heapBase = 0x4000000;
  Blob blob(memory::first + 2 * memory::size);
  store(blob, 0, 2);
  std::size_t at = memory::first;
  for (const auto &[tag, kibibytes] : {std::pair{"HOST", 0x10000}, {"SRAM", 0xC000}}) {
    blob[at] = dram;
    blob[at + memory::used] = 1;
    store<std::uint64_t>(blob, at + memory::kibibytes, kibibytes);
    store<std::uint64_t>(blob, at + memory::base, heapBase);
    storeText(blob, at + memory::tag, tag);
    at += memory::size;
  }
  return blob;
}

Blob instancesSection() {
  Blob blob(instance::first + instance::size);
  store(blob, 0, 1);
  store(blob, instance::first, instance::firmwareType);
  store<std::uint16_t>(blob, instance::first + instance::flags, instance::arrayFlag);
  store<std::uint16_t>(blob, instance::first + instance::kernelId, ownKernelId);
  store<std::int64_t>(blob, instance::first + instance::base, -1);
  storeText(blob, instance::first + instance::name, text("{0}:MLIRAIE", Xclbin::ownKernelName));
  return blob;
}

/// Triples of argument, instance and memory: the TXN lies in SRAM and the buffers on the host.
Blob connectivitySection(std::uint32_t buffers, std::uint32_t copies) {
  WordList words{(1 + buffers) * copies};
  for (std::uint32_t copy = 0; copy < copies; ++copy) {
    words.insert(words.end(), {txnArgument, 0, 1});
    for (std::uint32_t buffer = 0; buffer < buffers; ++buffer)
      words.insert(words.end(), {firstBufferArgument + buffer, 0, 0});
  }
  return blobOf(words);
}

Blob metadataSection(int buffers) {
  std::string arguments;
  int id = 0;
  int offset = 0;
  const auto add = [&](const std::string &name, std::string_view type, int size) {
    arguments += text(R"(<arg name="{0}" addressQualifier="{1}" id="{2}" size="{3:x}" )"
                      R"(offset="{4:x}" hostOffset="0x0" hostSize="{3:x}" type="{5}"/>)"
                      "\n",
                      name, type.ends_with('*') ? 1 : 0, id++, size, offset, type);
    offset += size;
  };
  add("opcode", "uint64_t", 8);
  add("instr", "char *", 8);
  add("ninstr", "uint32_t", 4);
  for (int buffer = 0; buffer < buffers; ++buffer)
    add(text("bo{0}", buffer), "void*", 8);
  const std::string xml = text(R"(<?xml version="1.0" encoding="utf-8"?>
<project><platform><device><core>
<kernel name="{2}" language="c" type="dpu">
<extended-data dpu_kernel_id="{0:x}" functional="0" subtype="1"/>
{1}<instance name="MLIRAIE"/>
</kernel>
</core></device></platform></project>
)",
                               ownKernelId, arguments, Xclbin::ownKernelName);
  return {xml.begin(), xml.end()};
}

Blob partitionSection(Device device, BlobView pdi) {
  constexpr std::uint32_t operationsPerCycle = 2048;
  constexpr std::uint32_t prerequisite = 0xC1;
  const int widest = device.chip == Chip::Npu1 ? Device{}.columns : maxColumnCount;
  const int places = std::max(widest - device.columns, 0) + 1;
  Blob starts(places * sizeof(std::uint16_t));
  for (int column = 0; column < places; ++column)
    store<std::uint16_t>(starts, column * sizeof(std::uint16_t), column);

  Blob blob(partition::size);
  store(blob, partition::name, appendAligned(blob, Blob(1)));
  store(blob, partition::commit, appendAligned(blob, Blob(1)));
  store(blob, partition::operationsPerCycle, operationsPerCycle);
  store<std::uint16_t>(blob, partition::columns, device.columns);
  storeArray(blob, partition::startColumns, places, appendAligned(blob, starts));

  Blob imageRecord(image::size);
  storeUuid(imageRecord, 0, pdi);
  storeArray(imageRecord, image::bytes, pdi.size(), appendAligned(blob, pdi));

  Blob groupRecord(group::size);
  store(groupRecord, 0, appendAligned(blob, Blob{'D', 'P', 'U', 0}));
  groupRecord[group::type] = 1;
  store<std::uint64_t>(groupRecord, group::pdiId, 1);
  storeArray(groupRecord, group::kernelIds, 1, appendAligned(blob, blobOf({{ownKernelId, 0}})));
  storeArray(groupRecord, group::prerequisites, 1,
             appendAligned(blob, blobOf({{prerequisite, 0}})));

  storeArray(imageRecord, image::groups, 1, appendAligned(blob, groupRecord));
  storeArray(blob, partition::pdis, 1, appendAligned(blob, imageRecord));
  return blob;
}

struct PartitionIndex {
  std::map<std::uint64_t, std::size_t> recordByKernelId;
  std::vector<std::size_t> offsetFields;
};

/// Empty unless every record lies inside the section and outside its PDIs.
std::optional<PartitionIndex> indexPartition(BlobView blob) {
  if (!holds(blob, 0, partition::size))
    return std::nullopt;
  const auto images = arrayAt(blob, partition::pdis, image::size);
  if (!images)
    return std::nullopt;
  PartitionIndex index{.offsetFields = {partition::name, partition::commit,
                                        partition::startColumns + arrayOffset,
                                        partition::pdis + arrayOffset}};
  std::vector<std::pair<std::size_t, std::size_t>> spans{{0, partition::size}};
  for (const std::size_t record : *images) {
    const auto groups = arrayAt(blob, record + image::groups, group::size);
    if (!groups || spans.size() > mostRecords)
      return std::nullopt;
    llvm::append_values(index.offsetFields, record + image::bytes + arrayOffset,
                        record + image::groups + arrayOffset);
    spans.emplace_back(record, image::size);
    spans.emplace_back(load(blob, record + image::bytes + arrayOffset),
                       load(blob, record + image::bytes));
    for (const std::size_t member : *groups) {
      const auto ids = arrayAt(blob, member + group::kernelIds, sizeof(std::uint64_t));
      if (!ids)
        return std::nullopt;
      llvm::append_values(index.offsetFields, member, member + group::kernelIds + arrayOffset,
                          member + group::prerequisites + arrayOffset);
      spans.emplace_back(member, group::size);
      spans.emplace_back(load(blob, member + group::kernelIds + arrayOffset),
                         ids->size() * sizeof(std::uint64_t));
      for (const std::size_t id : *ids)
        index.recordByKernelId.emplace(load<std::uint64_t>(blob, id), record);
    }
  }
  std::ranges::sort(spans);
  std::size_t end = 0;
  for (const auto &[start, size] : spans) {
    if (size == 0)
      continue;
    if (start < end || !holds(blob, start, size))
      return std::nullopt;
    end = start + size;
  }
  return index;
}

} // namespace

Xclbin::Xclbin(Device device, int hostBuffers, BlobView pdi) : m_header(header::size) {
  storeText(m_header, 0, header::magic);
  m_header[header::majorVersion] = 2;
  m_header[header::minorVersion] = 21;
  const int buffers = std::max(hostBuffers, leastHostBuffers);
  m_sections = {{SectionKind::Memories, {}, memoriesSection()},
                {SectionKind::Partition, {}, partitionSection(device, pdi)},
                {SectionKind::Metadata, {}, metadataSection(buffers)},
                {SectionKind::Instances, {}, instancesSection()},
                {SectionKind::Connectivity, {}, connectivitySection(buffers, 1)},
                {SectionKind::GroupConnectivity, {}, connectivitySection(buffers, 2)},
                {SectionKind::GroupMemories, {}, memoriesSection()}};
  std::ignore = findKernels();
}

bool Xclbin::looksLike(BlobView file) { return charsOf(file).starts_with(header::magic); }

Result<Xclbin> Xclbin::read(BlobView file) {
  if (!looksLike(file) || !holds(file, 0, header::size))
    return damaged("xclbin", 0, "the header is missing or cut short");
  if (const auto length = load<std::uint64_t>(file, header::fileLength); length > file.size())
    return damaged("xclbin", file.size(),
                   text("the file ends, but its header promises {0} bytes", length));
  const auto entries = recordsOf(file, header::sectionCount, header::size, entry::size);
  if (!entries)
    return damaged("xclbin", header::sectionCount, "the table of sections lies past the end");

  Xclbin xclbin;
  xclbin.m_header.assign(file.begin(), file.begin() + header::size);
  std::uint64_t total = 0;
  for (const std::size_t at : *entries) {
    const auto offset = load<std::uint64_t>(file, at + entry::offset);
    const auto length = load<std::uint64_t>(file, at + entry::length);
    total += length;
    if (!holds(file, offset, length) || total > file.size())
      return damaged("xclbin", at, "a section overlaps another or lies past the end");
    const BlobView contents = file.subspan(offset, length);
    xclbin.m_sections.push_back({SectionKind{load(file, at)},
                                 loadText(file.subspan(at + entry::name, entry::nameLength)),
                                 {contents.begin(), contents.end()}});
  }
  return xclbin.findKernels().map([&] { return std::move(xclbin); });
}

BlobView Xclbin::section(SectionKind kind) const {
  const auto found = std::ranges::find(m_sections, kind, &Section::kind);
  return found == m_sections.end() ? BlobView{} : found->contents;
}

Result<void> Xclbin::findKernels() {
  if (section(SectionKind::Partition).empty())
    return fail(problem::unsupportedDevice,
                "this xclbin has no AIE_PARTITION section, so it is not for a Ryzen AI NPU");
  const std::optional<PartitionIndex> index = indexPartition(section(SectionKind::Partition));
  const BlobView instances = section(SectionKind::Instances);
  const BlobView connectivity = section(SectionKind::Connectivity);
  const auto instanceRecords = recordsOf(instances, 0, instance::first, instance::size);
  const auto connections = recordsOf(connectivity, 0, connection::first, connection::size);
  if (!index || !instanceRecords)
    return fail(problem::badBinary,
                text("the xclbin's {0} section is damaged", index ? "IP_LAYOUT" : "AIE_PARTITION"));

  m_offsetFields = index->offsetFields;
  m_kernels.clear();
  m_pdiRecords.clear();
  for (const auto [position, at] : llvm::enumerate(*instanceRecords)) {
    const auto id = load<std::uint16_t>(instances, at + instance::kernelId);
    const auto record = index->recordByKernelId.find(id);
    if (load(instances, at) != instance::firmwareType || record == index->recordByKernelId.end())
      continue;
    const std::string name =
        loadText(instances.subspan(at + instance::name, instance::size - instance::name));
    Kernel kernel{name.substr(0, name.find(':')), id};
    for (const std::size_t link : connections.value_or(std::vector<std::size_t>{})) {
      const std::uint32_t argument = load(connectivity, link);
      if (load(connectivity, link + connection::instance) != position || argument > mostRecords)
        continue;
      // An opcode is a scalar, which is connected to no memory.
      kernel.takesTxn &= argument != 0;
      kernel.hostBuffers =
          std::max(kernel.hostBuffers, static_cast<int>(argument) - firstBufferArgument + 1);
    }
    m_kernels.push_back(std::move(kernel));
    m_pdiRecords.push_back(record->second);
  }
  if (m_kernels.empty())
    return fail(problem::badBinary, "no kernel of the xclbin has a PDI");
  return {};
}

int Xclbin::columns() const {
  return load<std::uint16_t>(section(SectionKind::Partition), partition::columns);
}

BlobView Xclbin::pdi(std::size_t kernel) const {
  const BlobView blob = section(SectionKind::Partition);
  const std::size_t array = m_pdiRecords[kernel] + image::bytes;
  const std::size_t size = load(blob, array);
  return size == 0 ? BlobView{} : blob.subspan(load(blob, array + arrayOffset), size);
}

void Xclbin::replacePdi(std::size_t kernel, BlobView pdi) {
  Blob &blob = std::ranges::find(m_sections, SectionKind::Partition, &Section::kind)->contents;
  const std::size_t record = m_pdiRecords[kernel];
  const std::size_t start = load(blob, record + image::bytes + arrayOffset);
  const std::size_t oldSize = load(blob, record + image::bytes);
  // What follows the PDI moves by a multiple of the alignment.
  Blob padded(pdi.begin(), pdi.end());
  padded.resize(llvm::alignTo(pdi.size(), alignment, oldSize));

  for (const std::size_t field : m_offsetFields)
    if (const std::size_t offset = load(blob, field); offset > start)
      store(blob, field, offset + padded.size() - oldSize);
  store(blob, record + image::bytes, pdi.size());
  storeUuid(blob, record, pdi);
  const auto old = blob.begin() + static_cast<std::ptrdiff_t>(start);
  blob.insert(blob.erase(old, old + static_cast<std::ptrdiff_t>(oldSize)), padded.begin(),
              padded.end());
  std::ignore = findKernels();
}

Blob Xclbin::write() const {
  Blob file = m_header;
  std::fill(&file[header::magic.size()], &file[header::signatureEnd], 0xFF);
  store(file, header::sectionCount, m_sections.size());
  file.resize(header::size + m_sections.size() * entry::size);
  for (const auto [index, part] : llvm::enumerate(m_sections)) {
    const std::size_t at = header::size + index * entry::size;
    store(file, at, raw(part.kind));
    storeText(file, at + entry::name, part.name);
    store<std::uint64_t>(file, at + entry::offset, appendAligned(file, part.contents));
    store<std::uint64_t>(file, at + entry::length, part.contents.size());
  }
  store<std::uint64_t>(file, header::fileLength, file.size());
  storeUuid(file, header::uuid, BlobView(file).subspan(header::sectionCount));
  return file;
}

} // namespace sluice::binary
