//===- Diagnostics.h - Errors that carry their kind -------------*- C++ -*-===//

#ifndef MEMPLAN_DIALECT_DIAGNOSTICS_H
#define MEMPLAN_DIALECT_DIAGNOSTICS_H

#include "memplan/Dialect/MemPlan.h"

namespace memplan {

/// Starts an error with `[kind] `.
mlir::InFlightDiagnostic emitKind(mlir::Location loc, Kind kind);

/// The kind that `emitKind` gave a diagnostic, if it did.
std::optional<Kind> getKind(mlir::Diagnostic &diagnostic);

/// Adds a note that says what to do about an error of this kind.
void attachRemedy(mlir::InFlightDiagnostic &error, Kind kind);

/// Starts an error with `[kind] `, with that note already attached.
mlir::InFlightDiagnostic emitRefusal(mlir::Location loc, Kind kind);

/// Reports that `subject` breaks the range rule, with notes for the limit and
/// the remedy. The limit is `pool`'s, or else that of `descriptor` if given.
mlir::InFlightDiagnostic emitViolation(mlir::Location loc,
                                       const llvm::Twine &subject,
                                       const Violation &violation, PoolOp pool,
                                       DescriptorOp descriptor = {});

/// Reports each op under `root` that has no offset.
mlir::LogicalResult checkIsPlaced(mlir::Operation *root);

/// The name that the user gave a buffer, by a label, a symbol or a named
/// location. It is empty if there is none.
llvm::StringRef getBufferName(mlir::Operation *buffer);

/// Names a buffer in a message: `buffer 'q' (memref<8x8xf32>)`.
std::string describeBuffer(mlir::Operation *buffer);

} // namespace memplan

#endif // MEMPLAN_DIALECT_DIAGNOSTICS_H
