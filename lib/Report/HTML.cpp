//===- HTML.cpp - A plan as one page --------------------------------------===//
//
// The page is the files under Page/, which the build joins into one string,
// with the JSON report in the place of its marker.
//
//===----------------------------------------------------------------------===//

#include "Report/JSON.h"
#include "llvm/Support/raw_ostream.h"

using namespace memplan;

static constexpr llvm::StringLiteral kPage =
#include "Page.inc"
    ;

void memplan::printHTML(const Plan &plan, llvm::raw_ostream &os) {
  std::string json;
  llvm::raw_string_ostream jsonStream(json);
  printJSON(plan, jsonStream, /*indent=*/0);

  auto [before, after] = kPage.split("{{plan}}");
  os << before;
  // In JSON a '<' can only be inside a string. With none left, no name can end
  // the script element that holds the report.
  for (char c : json) {
    if (c == '<')
      os << "\\u003c";
    else
      os << c;
  }
  os << after;
}
