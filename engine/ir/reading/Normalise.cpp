#include "engine/ir/reading/Normalise.h"

#include "engine/ir/Instructions.h"
#include "engine/ir/Locations.h"
#include "engine/ir/ProblemKinds.h"
#include "engine/ir/aie/ArrayOps.h"
#include "engine/ir/aie/DmaOps.h"
#include "engine/ir/aie/FifoOps.h"
#include "engine/ir/aie/Format.h"
#include "engine/ir/aiex/CommandOps.h"
#include "engine/ir/aiex/TaskOps.h"
#include "engine/ir/amdaie/Amdaie.h"
#include "engine/target/Text.h"

#include <llvm/ADT/StringSet.h>
#include <llvm/ADT/TypeSwitch.h>
#include <mlir/Dialect/Func/IR/FuncOps.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>

namespace sluice::ir {
namespace {

using llvm::StringRef;
using mlir::Operation;

/// Attributes of the newest generation that change what a transfer does.
constexpr std::array<StringRef, 4> unmodelledAttributes{"length_parameter", "length_unit",
                                                        "length_granule", "out_of_order"};

/// Properties of older generations and of IREE's fork that program nothing.
constexpr std::array<StringRef, 4> idleProperties{"x", "y", "packet_ids", "symbol"};

constexpr StringRef oldSequenceName = "aiex.runtime_sequence";

/// In generic form, the number of npu1, and what is npu2 now and was `npu1_4col` until June 2025.
constexpr std::int64_t npu1Number = 4;
constexpr std::int64_t reusedDeviceNumber = 8;

void rename(Operation *op, StringRef from, StringRef to) {
  if (const mlir::Attribute attribute = op->removeDiscardableAttr(from))
    op->setAttr(to, attribute);
}

/// Older generations have no operand but the first, and so do not count them.
template <typename Op>
void countOperands(Op op) {
  auto &counts = op.getProperties().operandSegmentSizes;
  if (op->getNumOperands() == 1 && counts.front() == 0)
    counts.front() = 1;
}

/// Whether the op's regions set up a DMA, a switch or a trace.
bool isConfiguration(Operation *op) {
  return op->isRegistered() && op->getName().getDialectNamespace() == "aie" &&
         !llvm::isa<aie::DeviceOp, aie::CoreOp, aie::RuntimeSequenceOp>(op);
}

/// Ops here may be malformed, so nothing is taken for granted that only the verifier checks.
class Normaliser {
public:
  Normaliser(Source &source, aie::ParseLog &log) : m_source(source), m_log(log) {}

  mlir::LogicalResult run(std::optional<Compiler> compiler) {
    m_source.module->walk<mlir::WalkOrder::PreOrder>([&](Operation *op) { visit(op); });
    for (const aie::DeviceOp device : m_devices)
      if (mlir::failed(settleTarget(device)))
        return mlir::failure();
    if (mlir::failed(settleSyntax(compiler)))
      return mlir::failure();
    if (m_isGenericIree)
      m_source.module->walk([&](Operation *op) { renumberBundles(op); });

    giveNames(m_devices, "main");
    unwrapDevices();
    for (aie::DeviceOp device : m_devices)
      if (device->getNumRegions() == 1 && device->getRegion(0).hasOneBlock())
        tidyDevice(*device.getBody());
    for (const aiex::ConfigureOp configure : m_configures)
      adoptRuns(configure);
    return mlir::success();
  }

private:
  void visit(Operation *op) {
    const StringRef dialect = op->getName().getDialectNamespace();
    if (dialect != "aie" && dialect != "aiex" && dialect != "amdaie")
      return;
    llvm::TypeSwitch<Operation *>(op)
        .Case([&](amdaie::DmaStartOp start) { giveChannel(start); })
        .Case([&](amdaie::WorkgroupOp workgroup) {
          checkInstructions(op);
          if (workgroup.getCtrlpktSequenceAttr())
            reportUnmodelled(op, "ctrlpkt_sequence");
        })
        .Case([&](aie::TileOp tile) {
          if (tile.getColAttr() && tile.getColAttr().getType().isInteger(8)) {
            m_isGenericIree = true;
            m_log.until(Syntax::Iree);
          }
        })
        .Case([&](aiex::MemcpyOp) {
          if (isSpelled(op, "x"))
            m_log.until(Syntax::January2025);
        })
        .Case([&](aie::DmaBdOp bd) { tidyBd(bd); })
        .Case([&](aiex::ConfigureTaskOp task) { countOperands(task); })
        .Case([&](aie::UseLockOp) { noteOperands(op->getNumOperands() > 1); })
        .Case<aiex::Write32Op, aiex::MaskWrite32Op, aiex::SyncOp, aiex::AddressPatchOp,
              aiex::RtpWriteOp>([&](Operation *) { noteOperands(op->getNumOperands() > 0); })
        .Case([&](aiex::PushQueueOp push) {
          noteOperands(op->getNumOperands() > 0);
          noteRepeat(op, push.getRepeatCountAttr());
        })
        .Case([&](aie::DmaStartOp start) { noteRepeat(op, start.getRepeatCountAttr()); })
        .Case([&](aie::LockOp lock) {
          if (lock.getInitAttr() && lock.getInitAttr().getType().isInteger(8)) {
            m_log.until(Syntax::Iree);
            lock.setInitAttr(aie::literalAttr(op->getContext(), lock.getInit()));
          } else if (lock.getInitAttr()) {
            m_log.since(Syntax::January2025);
          }
        })
        .Case([&](aie::ShimDmaAllocationOp allocation) {
          allocation.getColAttr() ? m_log.until(Syntax::December2025)
                                  : m_log.since(Syntax::March2026);
        })
        .Case([&](aie::FifoOp fifo) {
          rename(op, "memtile_repeat", "repeat_count");
          m_log.since(fifo.getTransportAttr() || fifo.getProdPortAttr() || fifo.getConsPortsAttr()
                          ? Syntax::AfterAugust2026
                          : Syntax::January2025);
        })
        .Case([&](aie::FifoAcquireOp) {
          if (op->getNumResults() > 0 && !llvm::isa<aie::SubviewType>(op->getResult(0).getType()))
            m_log.since(Syntax::AfterAugust2026);
          else
            m_log.until(Syntax::August2026);
        })
        .Case([&](aiex::LoadPdiOp) { rename(op, "ref", "device_ref"); })
        .Case([&](aiex::ConfigureOp configure) {
          if (op->getNumResults() == 1 && op->getNumRegions() == 1 &&
              op->getRegion(0).hasOneBlock())
            m_configures.push_back(configure);
        })
        .Case([&](aie::DeviceOp device) {
          m_devices.push_back(device);
          if (op->hasAttr(instructionsAttribute))
            m_log.until(Syntax::Iree);
          checkInstructions(op);
        });
    if (op->getName().getStringRef() == oldSequenceName)
      m_log.until(Syntax::September2025);
    reportWhatIsUnmodelled(op);
  }

  /// Whether the text has this attribute in one of the op's dictionaries, as generic form does.
  bool isSpelled(Operation *op, StringRef attribute) const {
    return m_source.map && m_source.map->findAttribute(op, attribute);
  }

  void checkInstructions(Operation *op) {
    const mlir::Attribute instructions = op->getAttr(instructionsAttribute);
    if (instructions && bytesOfInstructions(instructions).empty())
      m_source.problems.push_back(
          {problem::notModelled,
           "the sequence is in npu_instructions, whose words this dump leaves out; keep its "
           "dialect_resources section, or pass a dump from before controlcode-to-transaction",
           locationOf(op)});
  }

  static void giveChannel(amdaie::DmaStartOp start) {
    if (!start.getChannelDirAttr() || !start.getChannelIndexAttr() || start->getNumOperands() != 1)
      return;
    mlir::OpBuilder builder(start);
    auto channel = amdaie::ChannelOp::create(builder, start.getLoc(), builder.getIndexType(),
                                             start->getOperands());
    channel.setPortType(amdaie::PortType::Dma);
    channel.setDirectionAttr(std::exchange(start.getProperties().channel_dir, nullptr));
    channel.setValueAttr(std::exchange(start.getProperties().channel_index, nullptr));
    start->setOperand(0, channel);
  }

  /// IREE's fork numbers the bundles as `amdaie` does its types of port.
  void renumberBundles(Operation *op) const {
    for (const StringRef name : {"bundle", "source_bundle", "dest_bundle"})
      if (const auto number = aie::constantOf(op->getAttr(name)); number && isSpelled(op, name)) {
        const auto bundle = llvm::isUInt<8>(*number)
                                ? amdaie::bundleOf(static_cast<amdaie::PortType>(*number))
                                : std::nullopt;
        op->setAttr(name, bundle ? aie::bundleAttr(op->getContext(), *bundle)
                                 : aie::literalAttr(op->getContext(), -1));
      }
  }

  mlir::LogicalResult settleTarget(aie::DeviceOp device) {
    if (!device.getDeviceAttr() || device->getNumRegions() != 1)
      return mlir::success();
    const bool mayBeOld = m_log.oldest <= Syntax::May2025 && m_log.newest <= Syntax::September2025;
    // Devices have had names only since after they were numbered anew.
    if (mayBeOld && isSpelled(device, "device") && !device.getSymName() &&
        device.getDevice() >= reusedDeviceNumber) {
      if (m_log.newest > Syntax::May2025)
        return emitProblem(device.getLoc(), problem::unsupportedDevice)
               << "mlir-aie numbered its devices anew in June 2025, and this file in generic form "
                  "may be from before or after; print it in custom form, which names the device";
      const bool hasFourColumns = device.getDevice() == reusedDeviceNumber;
      m_log.namesFourColumns |= hasFourColumns;
      device.setDevice(hasFourColumns ? npu1Number : device.getDevice() - 1);
    }
    if (mlir::failed(aie::DeviceOp::checkTarget(device.getLoc(), device.getDevice())))
      return mlir::failure();
    if (mayBeOld && !m_log.namesFourColumns && device.widenToFifthColumn())
      m_log.until(Syntax::May2025);
    return mlir::success();
  }

  void reportWhatIsUnmodelled(Operation *op) {
    // Lowering reports the unknown ops that it meets, but never looks at all of these.
    if (!op->isRegistered() && isConfiguration(op->getParentOp()) &&
        m_reported.insert(op->getName().getStringRef()).second)
      m_source.problems.push_back({problem::notModelled,
                                   text("{0} is not modelled", op->getName().getStringRef()),
                                   locationOf(op)});
    for (const mlir::NamedAttribute attribute : op->getRawDictionaryAttrs())
      if (llvm::is_contained(unmodelledAttributes, attribute.getName().getValue()))
        reportUnmodelled(op, attribute.getName());
    if (m_source.map && op->isRegistered())
      for (const StringRef name : m_source.map->propertiesOf(op))
        if (!llvm::is_contained(op->getName().getAttributeNames(), name) &&
            !llvm::is_contained(idleProperties, name))
          reportUnmodelled(op, name);
  }

  void reportUnmodelled(Operation *op, StringRef attribute) {
    if (m_reported.insert(attribute).second)
      m_source.problems.push_back({problem::notModelled,
                                   text("the attribute '{0}' of {1} is not modelled", attribute,
                                        op->getName().getStringRef()),
                                   locationOf(op)});
  }

  void noteOperands(bool numbersAreOperands) {
    numbersAreOperands ? m_log.since(Syntax::August2026) : m_log.until(Syntax::March2026);
  }

  void noteRepeat(Operation *op, mlir::IntegerAttr count) {
    if (count)
      m_repeats.push_back(op);
  }

  static void tidyBd(aie::DmaBdOp op) {
    countOperands(op);
    auto &bd = op.getProperties();
    if (bd.offset)
      bd.static_offset = std::exchange(bd.offset, nullptr);
    if (bd.len)
      bd.static_len = std::exchange(bd.len, nullptr);
    if (bd.dimensions && op->getNumOperands() == 1 &&
        bd.operandSegmentSizes == std::array{1, 0, 0, 0, 0})
      op.assignDimensions(std::exchange(bd.dimensions, nullptr));
  }

  mlir::LogicalResult settleSyntax(std::optional<Compiler> compiler) {
    const bool couldBeEither = m_log.oldest == Syntax::Iree && m_log.newest != Syntax::Iree &&
                               m_log.newest < Syntax::December2025 && m_log.lengthInDictionary;
    if (!compiler && couldBeEither && !m_repeats.empty())
      return emitProblem(m_repeats.front()->getLoc(), problem::ambiguousCompiler)
             << "this repeat count means one run more to mlir-aie than to iree-amd-aie, and either "
                "could have written the file; say which did (--fork iree or --fork mlir-aie)";

    // Hand-written files mix spellings. The newest that is there is the one to go on with.
    Syntax syntax = std::max(m_log.oldest, std::min(m_log.newest, Syntax::August2026));
    if (m_log.newest == Syntax::Iree || compiler == Compiler::Iree)
      syntax = compiler == Compiler::MlirAie ? Syntax::January2025 : Syntax::Iree;
    m_source.syntax = syntax;
    m_source.syntaxIsCertain = syntax != Syntax::August2026 || m_log.oldest == syntax;
    aie::setSyntax(*m_source.context, syntax);

    if (syntax == Syntax::Iree)
      for (Operation *op : m_repeats) {
        const std::int64_t runs = *aie::constantOf(*op->getInherentAttr("repeat_count"));
        op->setAttr("repeat_count",
                    aie::literalAttr(op->getContext(), std::max<std::int64_t>(runs, 1) - 1));
      }
    return mlir::success();
  }

  /// Older generations let several devices, or sequences, go without a name.
  template <typename Ops>
  static void giveNames(Ops &&ops, StringRef usual) {
    llvm::StringSet<> taken;
    for (auto op : ops)
      taken.insert(op.getSymName().value_or(""));
    int suffix = 0;
    for (auto op : ops)
      while (!op.getSymName()) {
        const std::string name = suffix == 0 ? usual.str() : text("{0}_{1}", usual, suffix);
        if (taken.insert(name).second)
          op.setSymName(name);
        ++suffix;
      }
  }

  /// Lifts devices out of inner modules, which go if nothing else is in them.
  void unwrapDevices() {
    for (aie::DeviceOp device : llvm::reverse(m_devices)) {
      Operation *wrapper = m_source.module->getBody()->findAncestorOpInBlock(*device);
      if (!llvm::isa<mlir::ModuleOp>(wrapper))
        continue;
      device->moveAfter(wrapper);
      const auto findOther = [](Operation *op) {
        return llvm::isa<mlir::ModuleOp>(op) ? mlir::WalkResult::advance()
                                             : mlir::WalkResult::interrupt();
      };
      if (wrapper->use_empty() && !wrapper->walk(findOther).wasInterrupted())
        erase(wrapper);
    }
  }

  void tidyDevice(mlir::Block &body) {
    llvm::DenseSet<mlir::Attribute> channelNames;
    for (Operation &op : llvm::make_early_inc_range(body)) {
      if (llvm::isa<aie::ShimDmaAllocationOp, aie::FifoOp>(op))
        channelNames.insert(op.getAttr("sym_name"));
      if (auto allocation = llvm::dyn_cast<aie::ShimDmaAllocationOp>(op))
        giveTile(allocation);
      else if (auto function = llvm::dyn_cast<mlir::func::FuncOp>(op))
        makeSequence(function);
      else if (op.getName().getStringRef() == oldSequenceName)
        renameSequence(&op);
      else if (auto link = llvm::dyn_cast<aie::FifoLinkOp>(op);
               link && m_source.syntax <= Syntax::January2025)
        giveOffsets(link);
    }
    for (auto global : llvm::make_early_inc_range(body.getOps<mlir::memref::GlobalOp>()))
      if (channelNames.contains(global.getSymNameAttr()))
        erase(global);
    giveNames(body.getOps<aie::RuntimeSequenceOp>(), "sequence");
  }

  static void giveTile(aie::ShimDmaAllocationOp allocation) {
    if (!allocation.getCol() || allocation->getNumOperands() != 0)
      return;
    const TileId id{static_cast<int>(*allocation.getCol()), 0};
    mlir::Block &body = *allocation->getBlock();
    aie::TileOp shim;
    for (aie::TileOp tile : body.getOps<aie::TileOp>())
      if (!shim && tile.getColAttr() && tile.getRowAttr() && tile->getNumResults() == 1 &&
          tile->getNumOperands() == 0 && tile.getId() == id)
        shim = tile;
    auto builder = mlir::OpBuilder::atBlockBegin(&body);
    if (!shim)
      shim = aie::TileOp::create(builder, allocation.getLoc(), id);
    else if (allocation->isBeforeInBlock(shim))
      shim->moveBefore(allocation);
    allocation->setOperands(shim.getResult());
    allocation.removeColAttr();
  }

  /// The branches of a link without offsets follow one another.
  static void giveOffsets(aie::FifoLinkOp link) {
    auto &lists = link.getProperties();
    const auto fill = [&](mlir::ArrayAttr names, mlir::ArrayAttr &offsets) {
      if (!names || names.size() < 2 || !offsets || !offsets.empty())
        return;
      llvm::SmallVector<std::int64_t> starts{0};
      for (const mlir::Attribute name : names.getValue().drop_back()) {
        const auto symbol = llvm::dyn_cast<mlir::FlatSymbolRefAttr>(name);
        auto fifo = symbol ? mlir::SymbolTable::lookupNearestSymbolFrom<aie::FifoOp>(link, symbol)
                           : nullptr;
        const auto type = fifo && fifo.getElemTypeAttr()
                              ? llvm::dyn_cast<aie::FifoType>(fifo.getElemTypeAttr().getValue())
                              : nullptr;
        if (!type || !aie::sizeOf(type.getElementType()))
          return;
        starts.push_back(starts.back() + type.getElementType().getNumElements());
      }
      offsets = mlir::Builder(link).getI64ArrayAttr(starts);
    };
    fill(lists.fifoIns, lists.src_offsets);
    fill(lists.fifoOuts, lists.dst_offsets);
  }

  /// Only custom form is read under the old name.
  void renameSequence(Operation *old) {
    if (old->getNumRegions() != 1 || old->getNumResults() != 0)
      return;
    const auto properties =
        llvm::dyn_cast_if_present<mlir::DictionaryAttr>(old->getPropertiesAsAttribute());
    if (old->getRegion(0).empty())
      old->getRegion(0).emplaceBlock();
    replaceBySequence(old, properties ? properties.getAs<mlir::StringAttr>("sym_name")
                                      : old->getAttrOfType<mlir::StringAttr>("sym_name"));
  }

  /// Until mid-2024 a sequence was a function.
  void makeSequence(mlir::func::FuncOp function) {
    const auto isCommand = [](Operation &op) {
      return op.getName().getStringRef().starts_with("aiex.npu.");
    };
    if (function->getNumRegions() != 1 || !function.getBody().hasOneBlock() ||
        llvm::none_of(function.front(), isCommand) ||
        !llvm::isa<mlir::func::ReturnOp>(function.front().back()))
      return;
    erase(&function.front().back());
    replaceBySequence(function, function.getSymNameAttr());
  }

  void replaceBySequence(Operation *old, mlir::StringAttr name) {
    mlir::OpBuilder builder(old);
    auto sequence = aie::RuntimeSequenceOp::create(builder, old->getLoc(), {}, {});
    sequence.setSymNameAttr(name);
    sequence.getBodyRegion().takeBody(old->getRegion(0));
    replace(old, sequence);
  }

  /// Moves all up to the last run that uses the configuration's handle into a region.
  void adoptRuns(aiex::ConfigureOp old) {
    Operation *last = old;
    for (Operation *user : llvm::to_vector(old->getUsers())) {
      if (!llvm::isa<aiex::RunOp>(user) || user->getBlock() != old->getBlock() ||
          user->getOperand(0) != old->getResult(0) || user->isBeforeInBlock(old))
        continue;
      user->eraseOperand(0);
      last = last->isBeforeInBlock(user) ? user : last;
    }
    if (!old->use_empty())
      return;
    mlir::OpBuilder builder(old);
    auto configure = aiex::ConfigureOp::create(builder, old.getLoc(), {}, {}, old->getAttrs());
    auto &ops = configure.getBodyRegion().emplaceBlock().getOperations();
    ops.splice(ops.end(), old->getBlock()->getOperations(), ++old->getIterator(),
               ++last->getIterator());
    replace(old, configure);
  }

  void replace(Operation *old, Operation *replacement) {
    if (m_source.map)
      m_source.map->transfer(old, replacement);
    erase(old);
  }

  void erase(Operation *op) {
    if (m_source.map)
      m_source.map->forget(op);
    op->erase();
  }

  Source &m_source;
  aie::ParseLog &m_log;
  llvm::SmallVector<aie::DeviceOp> m_devices;
  /// Those of the spelling with a handle.
  llvm::SmallVector<aiex::ConfigureOp> m_configures;
  /// Starts and pushes whose repeat count is written.
  llvm::SmallVector<Operation *> m_repeats;
  llvm::StringSet<> m_reported;
  bool m_isGenericIree = false;
};

} // namespace

mlir::LogicalResult normalise(Source &source, aie::ParseLog &log,
                              std::optional<Compiler> compiler) {
  return Normaliser(source, log).run(compiler);
}

} // namespace sluice::ir
