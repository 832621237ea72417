//===- Nest.h - A structured op, as data ------------------------*- C++ -*-===//
//
// A linalg op or a copy is a nest of loops that applies a body to subscripted
// operands. Held as data, it can be reindexed, merged and cut into bands, and
// the result judged, before any IR changes. A loop of one trip appears in no
// subscript, so that equal accesses compare equal.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_ANALYSIS_LINALG_NEST_H
#define MEMPLAN_ANALYSIS_LINALG_NEST_H

#include "Analysis/Linalg/Subscript.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Operation.h"

namespace memplan {

struct NestOperand {
  /// A memref or, for an input, a scalar.
  mlir::Value value;
  llvm::SmallVector<Subscript, 0> subscripts;
  /// What the body calls the element. A copy has no body.
  mlir::BlockArgument argument;
  bool isRead = true;

  /// Null for a scalar.
  mlir::MemRefType getType() const {
    return mlir::dyn_cast<mlir::MemRefType>(value.getType());
  }
  bool variesWith(unsigned loop) const {
    return llvm::any_of(subscripts,
                        [&](const Subscript &it) { return it.factors[loop]; });
  }
};

/// A body, and the value of each `linalg.index` in it.
struct Payload {
  mlir::Block *body = nullptr;
  llvm::SmallVector<Subscript, 0> indices;
};

/// An amount of arithmetic.
struct Work {
  double operations = 0, multiplyAdds = 0;
};

struct Nest {
  /// Nothing, for another op, for subscripts that are not linear, and for
  /// shapes that are empty or absurdly large.
  static std::optional<Nest> of(mlir::Operation *op);

  mlir::Operation *op = nullptr;
  /// The trips of each loop. A dynamic one only appears as a whole subscript.
  llvm::SmallVector<int64_t> ranges;
  llvm::SmallVector<bool> isReduction;
  llvm::SmallVector<NestOperand, 0> inputs, outputs;
  Payload payload;
  /// Another op's body, which runs first and supplies the arguments in `fed`.
  Payload inlined;
  llvm::SmallVector<mlir::BlockArgument, 1> fed;

  auto getOperands() { return llvm::concat<NestOperand>(inputs, outputs); }
  auto getOperands() const {
    return llvm::concat<const NestOperand>(inputs, outputs);
  }
  bool isStatic() const { return !mlir::ShapedType::isDynamicShape(ranges); }

  /// Whether each iteration writes one new element of the only output, and does
  /// not read it.
  bool isElementwise() const;
  /// Whether the body touches no memory, and cannot fail.
  bool isPure() const;
  /// The input, or the value from outside, that the body yields as it is.
  std::optional<NestOperand> getForwardedInput() const;
  /// These three take a dynamic size to be what plans are made for.
  int64_t countTrips(unsigned loop) const;
  double countIterations() const;
  double countElements(const NestOperand &operand) const;
  Work getWork() const;

  /// The element that `operand` names, counted from the start of its root. For
  /// a dynamic root, that is with stand-ins.
  std::optional<Subscript> getAddress(const NestOperand &operand) const;
  /// The subscripts of `operand` if its root had `shape`. Nothing, if a loop
  /// would run across two dimensions.
  std::optional<llvm::SmallVector<Subscript, 0>>
  locate(const NestOperand &operand, llvm::ArrayRef<int64_t> shape) const;
  /// The loops that walk the dimensions of `operand`, if each has its own.
  std::optional<llvm::SmallVector<unsigned>>
  getLoopsOfView(const NestOperand &operand) const;
  /// The loops that walk `operand`, outermost first, if between them they walk
  /// all of its root.
  std::optional<llvm::SmallVector<unsigned>>
  getCoveringLoops(const NestOperand &operand) const;
  /// Whether `operand` reaches every element of its root.
  bool covers(const NestOperand &operand) const;
  /// Whether it reaches each in exactly one iteration.
  bool visitsOnce(const NestOperand &operand) const;
  /// Whether two operands visit all of their roots in the same order.
  bool areInStep(const NestOperand &lhs, const NestOperand &rhs) const;

  /// Runs over new loops, of which `oldLoops` gives each old one.
  void reindex(llvm::ArrayRef<Subscript> oldLoops,
               llvm::ArrayRef<int64_t> newRanges,
               llvm::ArrayRef<bool> newIsReduction);
  /// Makes two loops of one, the inner of which has `inner` trips.
  void splitLoop(unsigned loop, int64_t inner);
  /// Runs only `count` trips of a loop, from `first`.
  void restrictLoop(unsigned loop, int64_t first, int64_t count);
};

} // namespace memplan

#endif // MEMPLAN_ANALYSIS_LINALG_NEST_H
