//===- Command.cpp - What a subcommand is ---------------------------------===//

#include "Command.h"

#include "Progress.h"
#include "memplan/Compiler.h"
#include "llvm/Support/WithColor.h"

using namespace memplan;
using namespace memplan::tool;

Exit tool::fail(const llvm::Twine &message) {
  Progress::eraseLine();
  llvm::WithColor::error(llvm::errs(), "memplan") << message << "\n";
  return Exit::Failed;
}

Exit tool::fail(llvm::Error error) {
  bool isDiagnosed = error.isA<DiagnosedError>();
  bool isUsage = error.isA<OptionError>();
  std::string message = toString(std::move(error));
  if (isDiagnosed)
    return Exit::Failed;
  return isUsage ? failUsage(message) : fail(message);
}

Exit tool::failUsage(const llvm::Twine &message) {
  fail(message);
  return Exit::Usage;
}
