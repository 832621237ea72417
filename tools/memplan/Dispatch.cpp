//===- Dispatch.cpp - From the command line to a subcommand ---------------===//

#include "Command.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/thread.h"

using namespace memplan::tool;
#include <csignal>

using llvm::errs;
using llvm::outs;
using llvm::StringRef;

static const CommandInfo *const kCommands[] = {
    &kPlanCommand,
    &kCompileCommand,
    &kRunCommand,
    &kSolveCommand,
};

/// MLIR's parser, printer and walks all recurse. Only the pages that are
/// touched cost memory.
static constexpr unsigned kStackBytes = 256U << 20;

static void printOverview(llvm::raw_ostream &os) {
  os << "Gives every temporary buffer of an MLIR program a compile-time "
        "address.\n\nusage: memplan COMMAND FILE [OPTION]...\n\n";
  for (const CommandInfo *info : kCommands)
    os << llvm::formatv("  {0,-9}{1}\n", info->name, info->summary);
  os << "\nexamples:\n";
  for (const CommandInfo *info : kCommands)
    os << info->examples.split('\n').first << "\n";
  os << "\nThe FILE '-' is standard input. 'memplan COMMAND --help' lists a "
        "command's options.\nExit status: 0 done, 1 a diagnostic or a failed "
        "check, 2 wrong usage.\n";
}

static bool asksForHelp(StringRef argument) {
  return llvm::is_contained({"--help", "-help", "-h"}, argument);
}

static Exit runCommand(const CommandInfo &info,
                       llvm::ArrayRef<const char *> arguments) {
  // LLVM registers hundreds of options, the last of them on first use.
  cl::getRegisteredOptions();
  cl::ResetCommandLineParser();
  std::unique_ptr<Command> command = info.create();

  std::string name = ("memplan " + info.name).str();
  llvm::SmallVector<const char *> argv = {name.c_str()};
  if (llvm::any_of(arguments, asksForHelp)) {
    // Parsing is what gives the help its title, and must find nothing missing.
    cl::SubCommand &top = cl::SubCommand::getTopLevel();
    for (cl::Option *option : top.PositionalOpts)
      option->setNumOccurrencesFlag(cl::Optional);
    for (const auto &named : top.OptionsMap)
      named.second->setNumOccurrencesFlag(cl::Optional);
    cl::ParseCommandLineOptions(1, argv.data(), info.summary, &llvm::nulls());
    cl::PrintHelpMessage();
    outs() << "\nEXAMPLES:\n" << info.examples;
    return Exit::Done;
  }
  llvm::append_range(argv, arguments);
  if (!cl::ParseCommandLineOptions(argv.size(), argv.data(), "", &errs()))
    return Exit::Usage;
  return command->run();
}

static Exit dispatch(llvm::ArrayRef<const char *> arguments) {
  if (arguments.empty()) {
    printOverview(errs());
    return Exit::Usage;
  }
  if (llvm::is_contained(arguments, StringRef("--version"))) {
    outs() << "memplan " MEMPLAN_VERSION " (MLIR " LLVM_VERSION_STRING ")\n";
    return Exit::Done;
  }
  StringRef first = arguments.front();
  if (first == "help" && arguments.size() == 2)
    return dispatch({arguments[1], "--help"});
  if (first == "help" || asksForHelp(first)) {
    printOverview(outs());
    return Exit::Done;
  }
  for (const CommandInfo *info : kCommands)
    if (first == info->name)
      return runCommand(*info, arguments.drop_front());
  return failUsage("'" + first + "' is not a command; see 'memplan --help'");
}

/// Where LLVM would abort, removes the unfinished output files and exits.
[[noreturn]] static void exitWith(const char *reason) {
  llvm::sys::RunInterruptHandlers();
  std::_Exit(static_cast<int>(fail(reason)));
}

int memplanMain(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  // A write past a limit on file sizes then fails as any other does.
  std::signal(SIGXFSZ, SIG_IGN);
  llvm::setBugReportMsg(
      "This is a fault in MemPlan. Please report it, with the "
      "command and its input.\n");
  llvm::install_fatal_error_handler(
      [](void *, const char *reason, bool) { exitWith(reason); });
  llvm::install_bad_alloc_error_handler(
      [](void *, const char *, bool) { exitWith("out of host memory"); });

  llvm::SmallVector<const char *> arguments(argv + 1, argv + argc);
  Exit status = Exit::Done;
  llvm::thread(std::optional(kStackBytes), [&] {
    status = dispatch(arguments);
  }).join();
  return static_cast<int>(status);
}
