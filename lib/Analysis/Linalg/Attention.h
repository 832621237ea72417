//===- Attention.h - Recognises attention by its structure ------*- C++ -*-===//

#ifndef MEMPLAN_ANALYSIS_LINALG_ATTENTION_H
#define MEMPLAN_ANALYSIS_LINALG_ATTENTION_H

#include "Analysis/Linalg/Combiner.h"

namespace memplan {

/// A product that makes scores, a softmax of any spelling along their last
/// loop, the *keys*, and a product that sums over the keys. The other loops of
/// the scores are the *rows*. No other op uses what lies between the products.
class Attention {
public:
  /// The attention whose scores `op` makes, if there is one.
  static std::optional<Attention> of(mlir::Operation *op);

  /// How a value of `body` depends on the scores.
  enum class Role : uint8_t {
    /// It is the same for all keys, and known before any score.
    Row,
    /// It follows from the score of one key.
    Plain,
    /// It is the same for all keys, and needs all their scores.
    Total,
    /// The logit, less a total.
    Shifted,
    /// The exponential of that, times factors that are the same for all keys.
    /// Those can wait until the weights have been summed.
    Weight,
  };

  /// An argument of `body`: a member's input or index, or a value from outside.
  struct Leaf {
    size_t member;
    mlir::Value value;
  };
  /// An argument of `body` that is reduced over the keys.
  struct Reduction {
    Combiner combiner;
    mlir::Value result, initial, term;
  };
  /// The stage has a contraction's axes, and its rows all share their keys.
  struct Product {
    Stage stage;
    /// The rows' factor and the columns', without `scales`. They are values of
    /// the op's own body.
    std::array<mlir::Value, 2> factors = {};
    llvm::SmallVector<mlir::Value, 2> scales = {};
  };

  Role getRole(mlir::Value value) const { return roles.lookup(value); }
  /// Whether it is the largest logit of a row.
  bool isMaximum(const Reduction &reduction) const;
  /// The members, and the fills that start their sums.
  llvm::SmallVector<mlir::Operation *> getOps() const;

  /// The ops from one product to the other, each with the axes rows and keys.
  llvm::SmallVector<Stage, 0> members;
  llvm::SmallVector<mlir::Operation *> fills;
  /// The intervals that only these use, and the buffers that they read besides.
  llvm::SetVector<mlir::Value> internal, external;
  /// The one that makes the scores, and the one that takes the weights.
  llvm::SmallVector<Product, 0> products;

  /// The members' arithmetic as one expression, for one key of one row.
  std::unique_ptr<mlir::Block> body;
  /// The first product's sum in f32, which is an argument; what the softmax is
  /// taken of; and the last product's first factor.
  mlir::Value score, logit, weight;
  llvm::DenseMap<mlir::Value, Leaf> leaves;
  llvm::SmallVector<Reduction, 4> reductions;

private:
  friend class AttentionReader;
  llvm::DenseMap<mlir::Value, Role> roles;
};

} // namespace memplan

#endif // MEMPLAN_ANALYSIS_LINALG_ATTENTION_H
