//===- Tags.h - Which buffer a value is, at run time ------------*- C++ -*-===//
//
// Two buffers at one address cannot be told apart by it, so each value that may
// be a tracked buffer gets a tag beside it. A view has the tag of its source.
// Across control flow a tag passes through a cell, which leaves every op's
// operands and results as they are.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_TRANSFORMS_SANITIZE_TAGS_H
#define MEMPLAN_TRANSFORMS_SANITIZE_TAGS_H

#include "Transforms/Sanitize/Shadow.h"

namespace memplan {

class Tags {
public:
  /// Adds the code that computes them. The builder must be in the entry block.
  Tags(CheckBuilder &builder, Shadow &shadow, const Tracking &tracking);

  /// Nothing, if the value is never a tracked buffer or it cannot be told.
  std::optional<Tag> find(mlir::Value value) const;

private:
  Tag getOrUntracked(mlir::Value value);
  Tag tagAllocation(const TrackedBuffer &buffer);
  std::optional<Tag> derive(mlir::Value value);

  CheckBuilder &builder;
  Shadow &shadow;
  const Tracking &tracking;
  llvm::DenseMap<mlir::Value, Tag> tags;
};

/// The first `count` bytes of a buffer's range, whatever its type.
mlir::Value buildRawBytes(CheckBuilder &builder, const TrackedBuffer &buffer,
                          int64_t count);

} // namespace memplan

#endif // MEMPLAN_TRANSFORMS_SANITIZE_TAGS_H
