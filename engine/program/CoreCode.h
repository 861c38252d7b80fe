#pragma once

#include "engine/program/Problem.h"

#include <llvm/ADT/APFloat.h>
#include <llvm/ADT/APInt.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

/// The bytecode of a core: one control-flow graph in SSA form, with local functions inlined. Every
/// value is a string of bits. A memref is taken apart into the number of a Storage and byte
/// offsets.
namespace sluice::code {

/// A position in CoreCode::registers.
enum class Reg : int { None = -1 };

/// Operands are called a, b and c.
enum class Opcode : std::uint8_t {
  Add,
  Subtract,
  Multiply,
  /// `detail` is an APInt::Rounding.
  DivideSigned,
  DivideUnsigned,
  RemainderSigned,
  RemainderUnsigned,
  And,
  Or,
  Xor,
  ShiftLeft,
  ShiftRightSigned,
  ShiftRightUnsigned,
  MinimumSigned,
  MaximumSigned,
  Equal,
  LessSigned,
  LessUnsigned,
  /// Extends or truncates a to the width of the result.
  ResizeSigned,
  ResizeUnsigned,
  /// b if a, else c.
  Select,

  FloatAdd,
  FloatSubtract,
  FloatMultiply,
  FloatDivide,
  FloatRemainder,
  /// `detail` is 1 if a NaN operand is passed on, and 0 if it is passed over.
  FloatMinimum,
  FloatMaximum,
  /// True if `detail` has the bit that is numbered by the APFloat::cmpResult.
  FloatCompare,
  /// `detail` is the APFloat::Semantics of the result.
  FloatToFloat,
  /// `detail` is 1 if the integer is signed.
  FloatToInteger,
  IntegerToFloat,

  /// From storage a at byte b.
  Load,
  /// c to storage a at byte b.
  Store,
  /// `detail` is a position in CoreCode::calls.
  Call,

  /// Lock a of CoreCode::locks, by b.
  Take,
  AwaitEqual,
  Release,
  /// b to port a.
  PutStream,
  PutCascade,
  /// From port a.
  GetStream,
  GetCascade,
  /// Code that cannot be followed. `detail` is a position in CoreCode::obstacles.
  Stop
};

/// Whether the result follows from the operands alone.
constexpr bool isPure(Opcode opcode) { return opcode < Opcode::Load; }
/// Whether the rest of the array can tell when the instruction runs.
constexpr bool isObservable(Opcode opcode) { return opcode >= Opcode::Take; }

struct Instruction {
  Opcode opcode;
  Reg result = Reg::None;
  std::array<Reg, 3> operands{Reg::None, Reg::None, Reg::None};
  /// Of the result, or of the value that is stored or sent, in bits.
  unsigned width = 0;
  int detail = 0;
  /// Of the operands, or of the result of IntegerToFloat.
  llvm::APFloat::Semantics format = llvm::APFloat::S_IEEEsingle;
  SourceLocation location;

  [[nodiscard]] std::int64_t bytes() const { return (std::int64_t{width} + 7) / 8; }
};

/// The result of a pure instruction, or nothing where it is undefined, as after a division by zero.
/// Operands that the instruction does not have are ignored.
std::optional<llvm::APInt> evaluate(const Instruction &instruction, const llvm::APInt &a,
                                    const llvm::APInt &b, const llvm::APInt &c);

/// Code that is not visible: an external kernel, or an op that is not modelled.
struct Call {
  /// A memref operand, from its first byte to its last.
  struct Span {
    Reg storage;
    Reg offset;
    Reg size;
    bool reads = true;
    bool writes = true;
  };

  enum class Kind : std::uint8_t {
    Kernel,
    /// An op that works through its memrefs, such as linalg's.
    BulkOp,
    /// An op that takes one cycle, such as a vector's.
    SingleOp
  };

  Kind kind = Kind::Kernel;
  std::string name;
  std::vector<Reg> scalars;
  std::vector<Span> spans;
  std::vector<Reg> results;
  /// It is given a lock, so it presumably uses it.
  bool handedLock = false;
};

struct Edge {
  /// A position in CoreCode::blocks.
  int target;
  /// One for each parameter of the target.
  std::vector<Reg> arguments;
};

struct Block {
  std::vector<Reg> parameters;
  std::vector<Instruction> instructions;
  /// None ends the program. Of two, the first is taken if `condition` holds.
  std::vector<Edge> edges;
  Reg condition = Reg::None;
  /// Of the branch.
  SourceLocation location;
};

/// Memory that the code names.
struct Storage {
  /// A position in Configuration::buffers. Empty for an allocation or a global, which only this
  /// core can see.
  std::optional<int> buffer;
  /// These two are for memory that is not a buffer. Without contents it starts unknown.
  Bytes size;
  std::vector<std::uint8_t> contents;
  /// Scalar code of this core may read it.
  bool loaded = false;
};

/// What a register holds before any instruction runs.
struct RegisterInfo {
  /// Has the register's width.
  llvm::APInt bits;
  bool constant = false;
};

} // namespace sluice::code

namespace sluice {

struct CoreCode {
  std::vector<code::RegisterInfo> registers;
  /// In the order of sortBlocks(). The first is the entry.
  std::vector<code::Block> blocks;
  std::vector<code::Storage> storages;
  std::vector<LockId> locks;
  std::vector<code::Call> calls;
  /// Each continues "the core ...".
  std::vector<std::string> obstacles;
  /// The same core with a call for each reduction of linalg, or null if it has none. Comparing two
  /// schedules needs only a fingerprint of a product of matrices, which is far quicker to make.
  std::shared_ptr<const CoreCode> coarse;

  /// Null unless `reg` is a constant.
  [[nodiscard]] const llvm::APInt *constantOf(code::Reg reg) const {
    return registers[raw(reg)].constant ? &registers[raw(reg)].bits : nullptr;
  }

  using RegisterVisitor = llvm::function_ref<void(code::Reg)>;
  void forEachOperand(const code::Instruction &instruction, RegisterVisitor visit) const;
  void forEachResult(const code::Instruction &instruction, RegisterVisitor visit) const;
  /// Visits the storage operand of each access that `instruction` makes.
  void forEachStorage(const code::Instruction &instruction, RegisterVisitor visit) const;

  /// Drops unreachable blocks and puts the rest in reverse postorder, with first edges first. Then
  /// only the edges that close a cycle lead backwards, and a loop's body follows its test.
  void sortBlocks();
};

} // namespace sluice
