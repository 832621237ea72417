//===- Command.cpp - What a subcommand is ---------------------------------===//

#include "Command.h"

#include "Progress.h"
#include "llvm/Support/WithColor.h"

using namespace memplan;
using namespace memplan::tool;

Exit tool::fail(const llvm::Twine &message) {
  Progress::eraseLine();
  llvm::WithColor::error(llvm::errs(), "memplan") << message << "\n";
  return Exit::Failed;
}

Exit tool::fail(llvm::Error error) { return fail(toString(std::move(error))); }

Exit tool::failUsage(const llvm::Twine &message) {
  fail(message);
  return Exit::Usage;
}
