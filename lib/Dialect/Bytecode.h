//===- Bytecode.h - Versions of the dialect in bytecode ---------*- C++ -*-===//

#ifndef MEMPLAN_DIALECT_BYTECODE_H
#define MEMPLAN_DIALECT_BYTECODE_H

#include "mlir/Bytecode/BytecodeImplementation.h"

namespace memplan {

/// Files with no version list an op's properties in a fixed order. In version
/// 1, the ops that have gained properties store a dictionary.
struct BytecodeVersions : mlir::BytecodeDialectInterface {
  explicit BytecodeVersions(mlir::Dialect *dialect)
      : BytecodeDialectInterface(dialect) {}

  void writeVersion(mlir::DialectBytecodeWriter &writer) const final;
  std::unique_ptr<mlir::DialectVersion>
  readVersion(mlir::DialectBytecodeReader &reader) const final;
};

} // namespace memplan

#endif // MEMPLAN_DIALECT_BYTECODE_H
