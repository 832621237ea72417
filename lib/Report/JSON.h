//===- JSON.h - A plan for scripts ------------------------------*- C++ -*-===//

#ifndef MEMPLAN_REPORT_JSON_H
#define MEMPLAN_REPORT_JSON_H

#include "memplan/Report.h"

namespace memplan {

/// An `indent` of zero prints one line.
void printJSON(const Plan &plan, llvm::raw_ostream &os, unsigned indent);

} // namespace memplan

#endif // MEMPLAN_REPORT_JSON_H
