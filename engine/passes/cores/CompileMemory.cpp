#include "engine/ir/aie/Dialect.h"
#include "engine/passes/cores/CoreCompiler.h"

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>

namespace sluice::passes::cores {

using mlir::ShapedType;
namespace memref = mlir::memref;

namespace {

/// Far more than a core has.
constexpr std::int64_t largestAllocation = std::int64_t{1} << 20;

std::int64_t elementBytesOf(mlir::Value memref) {
  return llvm::divideCeilSigned(aie::elementBitsOf(memref.getType()), 8);
}

/// The bits that an element takes in memory, if loads and stores can move it.
std::optional<unsigned> storedWidthOf(mlir::Value memref) {
  const mlir::Type element = llvm::cast<ShapedType>(memref.getType()).getElementType();
  return element.isIndex() ? aie::elementBitsOf(memref.getType()) : widthOf(element);
}

class MemoryCompiler {
public:
  explicit MemoryCompiler(Bindings &bindings) : m_bindings(bindings), m_code(bindings.builder()) {}

  bool compile(mlir::Operation *op);
  bool load(mlir::Value result, mlir::Value memref, llvm::ArrayRef<Reg> indices);
  bool store(mlir::Value value, mlir::Value memref, llvm::ArrayRef<Reg> indices);
  code::Call::Span spanOf(mlir::Value memref);

private:
  bool compileView(mlir::Operation *op);
  bool compileVectorAccess(mlir::Operation *op);
  bool copy(mlir::Value source, mlir::Value target, Regs indices);
  bool allocate(mlir::Value result, mlir::ValueRange dynamicSizes);
  bool getGlobal(memref::GetGlobalOp op);
  View cast(mlir::Value source, mlir::Type type);
  View subview(memref::SubViewOp op);
  View collapse(memref::CollapseShapeOp op);
  View expand(memref::ExpandShapeOp op);

  Regs numbersOf(llvm::ArrayRef<mlir::OpFoldResult> numbers) {
    return llvm::map_to_vector<4>(numbers, [&](auto each) { return m_bindings.numberOf(each); });
  }
  /// `start` plus `scale` for each element up to the one at `indices`.
  Reg advanced(Reg start, const View &view, llvm::ArrayRef<Reg> indices, std::int64_t scale);
  Reg byteAt(mlir::Value memref, llvm::ArrayRef<Reg> indices);
  /// From a view's first element to its last, both included.
  Reg elementsSpannedBy(const View &view);

  Bindings &m_bindings;
  code::CodeBuilder &m_code;
};

Reg MemoryCompiler::advanced(Reg start, const View &view, llvm::ArrayRef<Reg> indices,
                             std::int64_t scale) {
  // Older registers change less often, and a sum of them can be kept out of inner loops.
  llvm::SmallVector<std::pair<Reg, Reg>, 4> terms;
  for (const auto [index, stride] : llvm::zip(indices, view.strides))
    terms.emplace_back(index, stride);
  std::ranges::sort(terms);
  for (const auto &[index, stride] : terms)
    start = m_code.add(start, m_code.multiply(index, m_code.multiply(stride, m_code.index(scale))));
  return start;
}

Reg MemoryCompiler::byteAt(mlir::Value memref, llvm::ArrayRef<Reg> indices) {
  const View view = m_bindings.viewOf(memref);
  const std::int64_t bytes = elementBytesOf(memref);
  return advanced(m_code.add(view.origin, m_code.multiply(view.offset, m_code.index(bytes))), view,
                  indices, bytes);
}

Reg MemoryCompiler::elementsSpannedBy(const View &view) {
  Reg count = m_code.index(1);
  for (const auto [size, stride] : llvm::zip(view.sizes, view.strides))
    count = m_code.add(count, m_code.multiply(m_code.add(size, m_code.index(-1)), stride));
  return count;
}

code::Call::Span MemoryCompiler::spanOf(mlir::Value memref) {
  // IREE hands a kernel a memref's base, which has no dimensions, and its offset and strides.
  if (auto parts = memref.getDefiningOp<memref::ExtractStridedMetadataOp>())
    return spanOf(parts.getSource());
  const View view = m_bindings.viewOf(memref);
  const std::int64_t bytes = elementBytesOf(memref);
  const Reg size = bytes > 0 ? m_code.multiply(elementsSpannedBy(view), m_code.index(bytes))
                             : m_code.fresh(code::indexWidth);
  return {view.storage, byteAt(memref, {}), size};
}

bool MemoryCompiler::load(mlir::Value result, mlir::Value memref, llvm::ArrayRef<Reg> indices) {
  const std::optional<unsigned> width = widthOf(result.getType());
  if (!width)
    return false;
  const Reg stored = m_code.load(m_bindings.viewOf(memref).storage, byteAt(memref, indices),
                                 result.getType().isIndex() ? *storedWidthOf(memref) : *width);
  m_bindings.bind(result, m_code.resize(stored, *width, true));
  return true;
}

bool MemoryCompiler::store(mlir::Value value, mlir::Value memref, llvm::ArrayRef<Reg> indices) {
  if (!widthOf(value.getType()))
    return false;
  Reg stored = m_bindings.numberOf(value);
  if (value.getType().isIndex())
    stored = m_code.resize(stored, *storedWidthOf(memref), true);
  m_code.store(m_bindings.viewOf(memref).storage, byteAt(memref, indices), stored);
  return true;
}

bool MemoryCompiler::copy(mlir::Value source, mlir::Value target, Regs indices) {
  const std::optional<unsigned> width = storedWidthOf(source);
  if (!width || !llvm::isa<mlir::MemRefType>(source.getType()) ||
      !llvm::isa<mlir::MemRefType>(target.getType()))
    return false;
  const View from = m_bindings.viewOf(source);
  if (from.sizes.size() > deepestNest)
    return false;
  if (indices.size() == from.sizes.size()) {
    const Reg value = m_code.load(from.storage, byteAt(source, indices), *width);
    m_code.store(m_bindings.viewOf(target).storage, byteAt(target, indices), value);
    return true;
  }
  m_code.loop({m_code.index(0), from.sizes[indices.size()], m_code.index(1)}, [&](Reg index) {
    indices.push_back(index);
    copy(source, target, indices);
  });
  return true;
}

bool MemoryCompiler::allocate(mlir::Value result, mlir::ValueRange dynamicSizes) {
  const Regs sizes = m_bindings.numbersOf(dynamicSizes);
  const Reg zero = m_code.index(0);
  m_bindings.bindWhole(result, zero, zero, sizes);
  const code::Call::Span span = spanOf(result);
  const llvm::APInt *end = m_code.code().constantOf(m_code.add(span.offset, span.size));
  // An allocation whose size is not constant gets all that a core could have.
  const auto size = static_cast<std::int64_t>(
      end != nullptr ? end->getLimitedValue(largestAllocation) : largestAllocation / 16);
  m_bindings.bindWhole(result, m_code.allocate(Bytes(size)), zero, sizes);
  return true;
}

bool MemoryCompiler::getGlobal(memref::GetGlobalOp op) {
  auto global = llvm::dyn_cast_or_null<memref::GlobalOp>(
      findSymbol(op, op.getNameAttr().getAttr(), m_bindings));
  const std::int64_t bytes = elementBytesOf(op.getResult());
  const std::int64_t count = op.getType().getNumElements();
  if (!global || count < 0 || count > largestAllocation / std::max<std::int64_t>(bytes, 1))
    return false;
  if (!m_bindings.globals.contains(global)) {
    std::vector<std::uint8_t> contents;
    const auto append = [&](const llvm::APInt &bits) {
      const llvm::APInt stored = bits.zextOrTrunc(8 * bytes);
      for (unsigned byte = 0; byte < bytes; ++byte)
        contents.push_back(stored.extractBitsAsZExtValue(8, 8 * byte));
    };
    if (auto integers =
            llvm::dyn_cast_or_null<mlir::DenseIntElementsAttr>(global.getInitialValueAttr()))
      llvm::for_each(integers, append);
    else if (auto floats =
                 llvm::dyn_cast_or_null<mlir::DenseFPElementsAttr>(global.getInitialValueAttr()))
      for (const llvm::APFloat &value : floats)
        append(value.bitcastToAPInt());
    m_bindings.globals[global] = m_code.allocate(Bytes(count * bytes), std::move(contents));
  }
  m_bindings.bindWhole(op.getResult(), m_bindings.globals[global], m_code.index(0));
  return true;
}

View MemoryCompiler::cast(mlir::Value source, mlir::Type type) {
  View view = m_bindings.viewOf(source);
  const auto ranked = llvm::dyn_cast<mlir::MemRefType>(type);
  if (!ranked) {
    view.sizes = {elementsSpannedBy(view)};
    view.strides = {m_code.index(1)};
  } else if (!llvm::isa<mlir::MemRefType>(source.getType()) ||
             std::ssize(view.sizes) != ranked.getRank()) {
    view.sizes.assign(ranked.getRank(), m_code.fresh(code::indexWidth));
    view.strides = view.sizes;
  }
  return view;
}

View MemoryCompiler::subview(memref::SubViewOp op) {
  const View source = m_bindings.viewOf(op.getSource());
  View view{source.storage, source.origin,
            advanced(source.offset, source, numbersOf(op.getMixedOffsets()), 1)};
  const llvm::SmallBitVector dropped = op.getDroppedDims();
  const Regs sizes = numbersOf(op.getMixedSizes());
  const Regs steps = numbersOf(op.getMixedStrides());
  for (unsigned dimension = 0; dimension < sizes.size(); ++dimension)
    if (!dropped[dimension]) {
      view.sizes.push_back(sizes[dimension]);
      view.strides.push_back(m_code.multiply(source.strides[dimension], steps[dimension]));
    }
  return view;
}

View MemoryCompiler::collapse(memref::CollapseShapeOp op) {
  const View source = m_bindings.viewOf(op.getSrc());
  View view{source.storage, source.origin, source.offset};
  for (const mlir::ReassociationIndices &group : op.getReassociationIndices()) {
    Reg size = m_code.index(1);
    Reg stride = source.strides[group.front()];
    for (const std::int64_t dimension : group) {
      size = m_code.multiply(size, source.sizes[dimension]);
      if (op.getSrcType().getDimSize(dimension) != 1)
        stride = source.strides[dimension];
    }
    view.sizes.push_back(size);
    view.strides.push_back(stride);
  }
  return view;
}

View MemoryCompiler::expand(memref::ExpandShapeOp op) {
  const View source = m_bindings.viewOf(op.getSrc());
  View view{source.storage, source.origin, source.offset, numbersOf(op.getMixedOutputShape())};
  view.strides.assign(view.sizes.size(), m_code.index(1));
  for (const auto [group, innermost] : llvm::zip(op.getReassociationIndices(), source.strides)) {
    Reg stride = innermost;
    for (const std::int64_t dimension : llvm::reverse(group)) {
      view.strides[dimension] = stride;
      stride = m_code.multiply(stride, view.sizes[dimension]);
    }
  }
  return view;
}

bool MemoryCompiler::compileView(mlir::Operation *op) {
  const std::optional<View> view =
      llvm::TypeSwitch<mlir::Operation *, std::optional<View>>(op)
          .Case<memref::CastOp, memref::MemorySpaceCastOp, memref::AssumeAlignmentOp,
                memref::ReshapeOp>(
              [&](auto) { return cast(op->getOperand(0), op->getResult(0).getType()); })
          .Case([&](memref::SubViewOp each) { return subview(each); })
          .Case([&](memref::CollapseShapeOp each) { return collapse(each); })
          .Case([&](memref::ExpandShapeOp each) { return expand(each); })
          .Case([&](memref::ReinterpretCastOp each) {
            const View source = m_bindings.viewOf(each.getSource());
            return View{source.storage, source.origin, numbersOf(each.getMixedOffsets()).front(),
                        numbersOf(each.getMixedSizes()), numbersOf(each.getMixedStrides())};
          })
          .Case([&](memref::TransposeOp each) {
            View transposed = m_bindings.viewOf(each.getIn());
            const View source = transposed;
            for (unsigned result = 0; result < source.sizes.size(); ++result) {
              const unsigned dimension = each.getPermutation().getDimPosition(result);
              transposed.sizes[result] = source.sizes[dimension];
              transposed.strides[result] = source.strides[dimension];
            }
            return transposed;
          })
          .Default(std::nullopt);
  if (view)
    m_bindings.bind(op->getResult(0), view->parts());
  return view.has_value();
}

/// A plain vector moves as one wide number, which makes its access exact and lets data through.
bool MemoryCompiler::compileVectorAccess(mlir::Operation *op) {
  const llvm::StringRef name = op->getName().getStringRef();
  const bool isLoad = name == "vector.load" || name == "vector.transfer_read";
  if (!isLoad && name != "vector.store" && name != "vector.transfer_write")
    return false;
  const mlir::Value vector = isLoad ? op->getResult(0) : op->getOperand(0);
  const mlir::OperandRange operands = op->getOperands().drop_front(isLoad ? 0 : 1);
  auto type = llvm::dyn_cast<mlir::MemRefType>(operands.front().getType());
  const auto vectorType = llvm::cast<mlir::VectorType>(vector.getType());
  if (!type || type.getRank() == 0 || !type.isLastDimUnitStride() || vectorType.getRank() != 1 ||
      vectorType.getElementType() != type.getElementType() || aie::elementBitsOf(type) % 8 != 0)
    return false;
  if (const auto map = op->getAttrOfType<mlir::AffineMapAttr>("permutation_map")) {
    const auto inBounds = op->getAttrOfType<mlir::ArrayAttr>("in_bounds");
    const bool isMasked = llvm::isa<mlir::VectorType>(operands.back().getType());
    if (isMasked || !map.getValue().isMinorIdentity() ||
        !llvm::cast<mlir::BoolAttr>(inBounds[0]).getValue())
      return false;
  }
  const Regs indices = m_bindings.numbersOf(operands.slice(1, type.getRank()));
  return isLoad ? load(vector, operands.front(), indices)
                : store(vector, operands.front(), indices);
}

bool MemoryCompiler::compile(mlir::Operation *op) {
  const auto affineIndices = [&](unsigned first) {
    return compileAffine(op->getAttrOfType<mlir::AffineMapAttr>("map").getValue(),
                         op->getOperands().drop_front(first), m_bindings);
  };
  if (op->getName().getStringRef() == "affine.load")
    return load(op->getResult(0), op->getOperand(0), affineIndices(1));
  if (op->getName().getStringRef() == "affine.store")
    return store(op->getOperand(0), op->getOperand(1), affineIndices(2));

  return llvm::TypeSwitch<mlir::Operation *, bool>(op)
      .Case([&](memref::LoadOp each) {
        return load(each.getResult(), each.getMemRef(), m_bindings.numbersOf(each.getIndices()));
      })
      .Case([&](memref::StoreOp each) {
        return store(each.getValue(), each.getMemRef(), m_bindings.numbersOf(each.getIndices()));
      })
      .Case([&](memref::CopyOp each) { return copy(each.getSource(), each.getTarget(), {}); })
      .Case<memref::AllocOp, memref::AllocaOp>(
          [&](auto each) { return allocate(each.getResult(), each.getDynamicSizes()); })
      .Case([](memref::DeallocOp) { return true; })
      .Case([&](memref::GetGlobalOp each) { return getGlobal(each); })
      .Case([&](memref::ViewOp each) {
        const Reg origin = m_code.add(byteAt(each.getSource(), {}),
                                      m_bindings.numberOf(mlir::Value(each.getByteShift())));
        m_bindings.bindWhole(each.getResult(), m_bindings.viewOf(each.getSource()).storage, origin,
                             m_bindings.numbersOf(each.getSizes()));
        return true;
      })
      .Case([&](memref::DimOp each) {
        const auto type = llvm::dyn_cast<mlir::MemRefType>(each.getSource().getType());
        const std::int64_t dimension = each.getConstantIndex().value_or(-1);
        if (!type || dimension < 0 || dimension >= type.getRank())
          return false;
        m_bindings.bind(each.getResult(), m_bindings.viewOf(each.getSource()).sizes[dimension]);
        return true;
      })
      .Case([&](memref::ExtractStridedMetadataOp each) {
        const View view = m_bindings.viewOf(each.getSource());
        m_bindings.bindWhole(each.getBaseBuffer(), view.storage, view.origin);
        m_bindings.bind(each.getOffset(), view.offset);
        m_bindings.bindPassed(each.getSizes(), view.sizes);
        m_bindings.bindPassed(each.getStrides(), view.strides);
        return true;
      })
      .Default([&](auto) { return compileView(op) || compileVectorAccess(op); });
}

} // namespace

bool compileMemoryOp(mlir::Operation *op, Bindings &bindings) {
  return MemoryCompiler(bindings).compile(op);
}

bool compileLoad(mlir::Value result, mlir::Value memref, llvm::ArrayRef<Reg> indices,
                 Bindings &bindings) {
  return MemoryCompiler(bindings).load(result, memref, indices);
}

bool compileStore(mlir::Value value, mlir::Value memref, llvm::ArrayRef<Reg> indices,
                  Bindings &bindings) {
  return MemoryCompiler(bindings).store(value, memref, indices);
}

code::Call::Span spanOf(mlir::Value memref, Bindings &bindings) {
  return MemoryCompiler(bindings).spanOf(memref);
}

View View::fromParts(llvm::ArrayRef<Reg> parts) {
  const std::size_t rank = (parts.size() - 3) / 2;
  return {parts[0], parts[1], parts[2], Regs(parts.slice(3, rank)), Regs(parts.take_back(rank))};
}

Regs View::parts() const {
  Regs all{storage, origin, offset};
  all.append(sizes);
  all.append(strides);
  return all;
}

llvm::SmallVector<std::int64_t, 8> Bindings::staticPartsOf(mlir::Type type) {
  constexpr std::int64_t dynamic = ShapedType::kDynamic;
  if (llvm::isa<mlir::UnrankedMemRefType>(type))
    return {dynamic, dynamic, dynamic, dynamic, 1};
  const auto memref = llvm::dyn_cast<mlir::MemRefType>(type);
  if (!memref)
    return {dynamic};
  llvm::SmallVector<std::int64_t> strides;
  std::int64_t offset = dynamic;
  if (mlir::failed(memref.getStridesAndOffset(strides, offset))) {
    strides.assign(memref.getRank(), dynamic);
    offset = dynamic;
  }
  llvm::SmallVector<std::int64_t, 8> parts{dynamic, dynamic, offset};
  llvm::append_range(parts, memref.getShape());
  llvm::append_range(parts, strides);
  return parts;
}

Regs Bindings::partsOf(mlir::Value value) {
  if (const auto found = m_parts.find(value); found != m_parts.end())
    return found->second;
  mlir::Operation *op = value.getDefiningOp();
  if (const std::optional<int> buffer = m_surroundings.bufferIndex(value)) {
    bindWhole(value, m_builder.buffer(*buffer), m_builder.index(0));
  } else if (const std::optional<LockId> lock = m_surroundings.lockId(value)) {
    bind(value, m_builder.lock(*lock));
    locks.insert(m_builder.lock(*lock));
  } else if (op == nullptr || !mlir::isPure(op) ||
             !(compileArithmetic(op, *this) || compileMemoryOp(op, *this))) {
    bindFresh(value);
  }
  return m_parts.at(value);
}

Reg Bindings::numberOf(mlir::OpFoldResult number) {
  if (const auto value = llvm::dyn_cast<mlir::Value>(number))
    return numberOf(value);
  return m_builder.index(aie::constantOf(number).value_or(0));
}

Regs Bindings::numbersOf(mlir::ValueRange values) {
  return llvm::map_to_vector<4>(values, [&](mlir::Value value) { return numberOf(value); });
}

void Bindings::bind(mlir::Value value, llvm::ArrayRef<Reg> parts) {
  Regs bound(parts);
  for (const auto [part, known] : llvm::zip_equal(bound, staticPartsOf(value.getType())))
    if (ShapedType::isStatic(known))
      part = m_builder.index(known);
  m_parts[value] = std::move(bound);
}

void Bindings::bind(mlir::ValueRange values, mlir::ValueRange sources) {
  bindPassed(values, passed(sources));
}

void Bindings::bindWhole(mlir::Value memref, Reg storage, Reg origin,
                         llvm::ArrayRef<Reg> dynamicSizes) {
  const auto type = llvm::cast<mlir::MemRefType>(memref.getType());
  const bool isPlain = type.getLayout().isIdentity();
  View view{storage, origin, m_builder.fresh(code::indexWidth)};
  for (const std::int64_t size : type.getShape())
    view.sizes.push_back(ShapedType::isStatic(size) ? m_builder.index(size)
                                                    : dynamicSizes.consume_front());
  view.strides.assign(view.sizes.size(), view.offset);
  Reg stride = m_builder.index(1);
  for (std::size_t dimension = view.sizes.size(); isPlain && dimension-- > 0;) {
    view.strides[dimension] = stride;
    stride = m_builder.multiply(stride, view.sizes[dimension]);
  }
  bind(memref, view.parts());
}

Regs Bindings::bindFresh(mlir::ValueRange values) {
  Regs fresh;
  for (const mlir::Type type : values.getTypes())
    for (const std::int64_t known : staticPartsOf(type))
      if (ShapedType::isDynamic(known))
        fresh.push_back(m_builder.fresh(widthOf(type).value_or(code::indexWidth)));
  bindPassed(values, fresh);
  return fresh;
}

void Bindings::bindPassed(mlir::ValueRange values, llvm::ArrayRef<Reg> passed) {
  for (const mlir::Value value : values) {
    Regs parts;
    for (const std::int64_t known : staticPartsOf(value.getType()))
      parts.push_back(ShapedType::isStatic(known) ? m_builder.index(known)
                                                  : passed.consume_front());
    m_parts[value] = std::move(parts);
  }
}

std::vector<Reg> Bindings::passed(mlir::ValueRange values) {
  std::vector<Reg> dynamic;
  for (const mlir::Value value : values)
    for (const auto [part, known] : llvm::zip_equal(partsOf(value), staticPartsOf(value.getType())))
      if (ShapedType::isDynamic(known))
        dynamic.push_back(part);
  return dynamic;
}

} // namespace sluice::passes::cores
