//===- DiagnosticPrinter.h - Diagnostics that fit a screen ------*- C++ -*-===//

#ifndef MEMPLAN_TOOLS_DIAGNOSTICPRINTER_H
#define MEMPLAN_TOOLS_DIAGNOSTICPRINTER_H

#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/SourceMgr.h"

namespace memplan::tool {

/// Prints a diagnostic and its notes on standard error. MLIR's own handler
/// quotes whole lines, and a model's line may hold a gigabyte of weights.
void printDiagnostic(mlir::Diagnostic &diagnostic, llvm::SourceMgr &sources);

} // namespace memplan::tool

#endif // MEMPLAN_TOOLS_DIAGNOSTICPRINTER_H
