#pragma once

#include "engine/program/Problem.h"
#include "engine/program/ProblemKinds.h"

#include <mlir/IR/OpDefinition.h>

#include <variant>

namespace sluice::passes {

/// Where a memref begins: in a tile's memory, in a host buffer, or at an absolute host address.
struct Place {
  std::optional<TileId> tile;
  std::optional<ArgumentIndex> argument;
  Bytes address;
};

/// Numbers a sequence's tasks in the order in which they are configured.
enum class TaskIndex : int {};

/// Computes the SSA values of BDs and sequences. It keeps the first problem and returns harmless
/// values from then on, so that callers need to check only once for each op.
class Evaluator {
public:
  /// A value that depends on `origin`, which is a scalar argument or the result of an unknown op.
  struct Unknown {
    mlir::Value origin;
  };
  /// Integers are sign-extended from their width.
  using Datum = std::variant<Unknown, std::int64_t, Place, LockId, TaskIndex>;

  void bind(mlir::Value value, Datum datum) { m_data[value] = datum; }
  [[nodiscard]] Datum datumOf(mlir::Value value) const;

  /// Binds the results of a constant, of integer arithmetic or of a view. False for other ops.
  bool evaluate(mlir::Operation *op);

  /// `user` is where a problem is reported.
  /// @{
  std::int64_t number(mlir::OpFoldResult number, mlir::Operation *user);
  /// A list in which ShapedType::kDynamic stands for the next of `dynamic`.
  llvm::SmallVector<std::int64_t, 4> numbers(llvm::ArrayRef<std::int64_t> literals,
                                             mlir::ValueRange dynamic, mlir::Operation *user);
  Place place(mlir::Value memref, mlir::Operation *user);
  LockId lock(mlir::Value lock, mlir::Operation *user);
  std::optional<TaskIndex> task(mlir::Value task, mlir::Operation *user);
  /// @}

  void reject(mlir::Operation *op, std::string message, ProblemKind kind = problem::brokenRule);
  [[nodiscard]] const std::optional<Problem> &problem() const { return m_problem; }

private:
  template <typename Kind>
  std::optional<Kind> expect(mlir::Value value, mlir::Operation *user, const char *what);
  std::optional<Datum> computeInteger(mlir::Operation *op);
  /// For the ops of `affine` and `index`.
  void computeIndices(mlir::Operation *op);
  std::optional<Datum> computeView(mlir::Operation *op);

  llvm::DenseMap<mlir::Value, Datum> m_data;
  std::optional<Problem> m_problem;
};

/// The results of an op without effects, given a number for each operand. Empty unless MLIR folds
/// them all to numbers.
llvm::SmallVector<std::int64_t, 1> foldNumbers(mlir::Operation *op,
                                               llvm::ArrayRef<std::int64_t> operands);

/// Whether it is `index` or an integer of at most 64 bits, and how many bits such a type has.
bool isMachineInteger(mlir::Type type);
unsigned widthOf(mlir::Type type);

/// Reads an attribute whose default is 0. Its own getter would first make an attribute of that 0,
/// which takes longer than all the rest of a transfer's lowering.
std::int64_t numberOrZero(mlir::IntegerAttr attribute);

/// Clamps a number from the text into an int, such that what is out of any range stays so.
int narrow(std::int64_t number);

} // namespace sluice::passes
