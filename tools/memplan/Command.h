//===- Command.h - What a subcommand is -------------------------*- C++ -*-===//

#ifndef MEMPLAN_TOOLS_COMMAND_H
#define MEMPLAN_TOOLS_COMMAND_H

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Error.h"

namespace memplan::tool {

namespace cl = llvm::cl;

/// The process's exit status.
enum class Exit : uint8_t {
  Done = 0,
  /// A diagnostic, or a failed check.
  Failed = 1,
  Usage = 2,
};

/// A subcommand's options are its members. Only the chosen subcommand is
/// constructed, so only its options exist when the command line is parsed.
struct Command {
  virtual ~Command() = default;
  virtual Exit run() = 0;
};

struct CommandInfo {
  llvm::StringLiteral name, summary;
  /// Whole lines, for the end of `--help`.
  llvm::StringLiteral examples;
  std::unique_ptr<Command> (*create)();
};

template <typename T>
std::unique_ptr<Command> createCommand() {
  return std::make_unique<T>();
}

extern const CommandInfo kPlanCommand;
extern const CommandInfo kCompileCommand;
extern const CommandInfo kRunCommand;
extern const CommandInfo kSolveCommand;

/// Prints an error that has no place in a file, and returns `Exit::Failed`.
Exit fail(const llvm::Twine &message);

/// Prints the error, unless diagnostics have, and returns the status for it.
Exit fail(llvm::Error error);

/// Prints what is wrong with the command line, and returns `Exit::Usage`.
Exit failUsage(const llvm::Twine &message);

} // namespace memplan::tool

#endif // MEMPLAN_TOOLS_COMMAND_H
