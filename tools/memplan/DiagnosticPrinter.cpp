//===- DiagnosticPrinter.cpp - Diagnostics that fit a screen --------------===//

#include "DiagnosticPrinter.h"

#include "Progress.h"
#include "Report/Readers.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/WithColor.h"

using namespace mlir;
using namespace memplan;
using llvm::WithColor;

static constexpr size_t kLongestMessage = 2000, kLongestQuote = 120;

static raw_ostream &printHeading(mlir::DiagnosticSeverity severity,
                                 StringRef place) {
  switch (severity) {
  case mlir::DiagnosticSeverity::Note:
    return WithColor::note(llvm::errs(), place);
  case mlir::DiagnosticSeverity::Remark:
    return WithColor::remark(llvm::errs(), place);
  case mlir::DiagnosticSeverity::Warning:
    return WithColor::warning(llvm::errs(), place);
  case mlir::DiagnosticSeverity::Error:
    break;
  }
  return WithColor::error(llvm::errs(), place);
}

/// Quotes the part of the line around `place`, if that is in the model's file.
static void printQuote(FileLineColLoc place, llvm::SourceMgr &sources) {
  unsigned file = sources.getMainFileID();
  const llvm::MemoryBuffer *buffer = sources.getMemoryBuffer(file);
  if (place.getFilename() != buffer->getBufferIdentifier() ||
      !place.getLine() || !place.getColumn())
    return;
  SMLoc start = sources.FindLocForLineAndColumn(file, place.getLine(), 1);
  if (!start.isValid())
    return;
  StringRef line(start.getPointer(),
                 buffer->getBufferEnd() - start.getPointer());
  line = line.take_front(line.find('\n')).rtrim();

  size_t column = std::min<size_t>(place.getColumn() - 1, line.size());
  size_t skipped = column < kLongestQuote ? 0 : column - kLongestQuote / 2;
  std::string quote = line.substr(skipped, kLongestQuote).str();
  for (char &c : quote)
    if (static_cast<unsigned char>(c) < ' ')
      c = ' ';
  StringRef before = skipped ? "..." : "";
  StringRef after = skipped + quote.size() < line.size() ? "..." : "";
  if (!llvm::json::isUTF8(quote))
    quote = llvm::json::fixUTF8(quote);
  llvm::errs() << before << quote << after << "\n";
  llvm::errs().indent(before.size() + column - skipped) << "^\n";
}

static void printMessage(Diagnostic &diagnostic, FileLineColLoc place,
                         llvm::SourceMgr &sources) {
  std::string text = diagnostic.str();
  if (text.size() > kLongestMessage)
    text.replace(kLongestMessage, std::string::npos, "...");
  printHeading(diagnostic.getSeverity(), place ? formatLocation(place) : "")
      << text << "\n";
  if (place)
    printQuote(place, sources);
}

void tool::printDiagnostic(Diagnostic &diagnostic, llvm::SourceMgr &sources) {
  Progress::eraseLine();
  auto place = diagnostic.getLocation()->findInstanceOf<FileLineColLoc>();
  printMessage(diagnostic, place, sources);
  for (Diagnostic &note : diagnostic.getNotes()) {
    auto notePlace = note.getLocation()->findInstanceOf<FileLineColLoc>();
    printMessage(note, notePlace == place ? nullptr : notePlace, sources);
  }
}
