//===- Report.cpp - A plan in a file --------------------------------------===//

#include "memplan/Report.h"

#include "Support/Files.h"

using namespace memplan;

bool memplan::isReportPath(llvm::StringRef path) {
  return path.ends_with_insensitive(".json") ||
         path.ends_with_insensitive(".html");
}

llvm::Error memplan::writeReport(const Plan &plan, llvm::StringRef path) {
  if (!isReportPath(path))
    return llvm::createStringError("the report '" + path +
                                   "' must end in .json or .html");
  return writeFile(path, [&](llvm::raw_ostream &os) {
    if (path.ends_with_insensitive(".html"))
      printHTML(plan, os);
    else
      printJSON(plan, os);
  });
}
