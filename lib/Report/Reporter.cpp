//===- Reporter.cpp - Reporting on planning, however it ends --------------===//

#include "Report/Reporter.h"

#include "Report/Readers.h"
#include "mlir/IR/Diagnostics.h"

#include <thread>

using namespace mlir;
using namespace memplan;

static std::string formatError(Diagnostic &error) {
  std::string place = formatLocation(error.getLocation());
  std::string text = (place.empty() ? "" : place + ": ") + error.str();
  for (Diagnostic &note : error.getNotes())
    // MLIR's own note holds a whole op, which may be the whole model.
    if (std::string line = note.str();
        !line.starts_with("see current operation"))
      text += "\n" + line;
  return text;
}

/// Calls `place`, and copies its errors on their way to the context's handlers.
static LogicalResult recordErrors(MLIRContext *context,
                                  function_ref<LogicalResult()> place,
                                  std::vector<std::string> &errors) {
  // Other threads may be planning other modules. MLIR hands the diagnostics of
  // our own workers back to this thread.
  std::thread::id self = std::this_thread::get_id();
  ScopedDiagnosticHandler record(context, [&](Diagnostic &found) {
    if (found.getSeverity() == DiagnosticSeverity::Error &&
        std::this_thread::get_id() == self)
      errors.push_back(formatError(found));
    return failure();
  });
  return place();
}

LogicalResult memplan::planAndReport(ModuleOp module,
                                     const PlanOptions &options,
                                     function_ref<LogicalResult()> place) {
  if (options.report.empty())
    return place();
  std::vector<std::string> errors;
  LogicalResult placed = recordErrors(module.getContext(), place, errors);

  llvm::Expected<Plan> plan = readPlan(module, options);
  if (!plan)
    return emitError(module.getLoc(), "cannot write a report: ")
           << toString(plan.takeError());
  if (failed(placed) && plan->pools.empty())
    return failure();
  plan->errors = std::move(errors);
  if (llvm::Error error = writeReport(*plan, options.report))
    return emitError(module.getLoc(), toString(std::move(error)));
  return placed;
}
