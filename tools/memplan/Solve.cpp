//===- Solve.cpp - memplan solve ------------------------------------------===//

#include "Compiler/SolveResult.h"
#include "Flags.h"
#include "Progress.h"
#include "Support/Files.h"
#include "memplan/Range/Units.h"
#include "memplan/Solver/CSV.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/Threading.h"
#include "llvm/Support/WithColor.h"

#include <atomic>

using namespace memplan;
using namespace memplan::tool;
using llvm::WithColor;

static constexpr int64_t kMaxProblemBytes = int64_t(1) << 30;

/// A signal handler can reach nothing but a global.
static std::atomic<bool> wasInterrupted = false;

namespace {
struct SolveCommand : Command {
  Exit run() override;

  std::optional<solver::Problem> readProblem();
  SolveResult solve(solver::Problem problem, const PlanOptions &options);
  llvm::Error writeFiles(const SolveResult &result,
                         const std::optional<SolveFailure> &failure) const;
  void printSummary(const SolveResult &result) const;

  cl::opt<std::string> path{cl::Positional, cl::Required,
                            cl::desc("PROBLEM.csv")};
  cl::opt<std::string> output{"o", cl::value_desc("file"),
                              cl::desc("Write the solution as CSV")};
  PlacementFlags placement;
  cl::opt<bool> minimize{
      "minimize", cl::desc("Keep lowering a plan that is within --capacity")};
  cl::opt<double> timeout{"timeout", cl::value_desc("seconds"),
                          cl::desc("Settle for the best plan by then")};
  cl::opt<unsigned> threads{
      "threads", cl::value_desc("count"),
      cl::desc("The most to use; the plan does not depend on it")};
  /// What messages call the problem's file.
  std::string fileName;
};
} // namespace

std::optional<solver::Problem> SolveCommand::readProblem() {
  auto file = readFile(path, kMaxProblemBytes);
  if (!file) {
    fail(file.takeError());
    return std::nullopt;
  }
  fileName = (*file)->getBufferIdentifier();
  llvm::StringRef text = (*file)->getBuffer();
  std::string converted;
  if (llvm::ArrayRef bytes(text.data(), text.size());
      llvm::hasUTF16ByteOrderMark(bytes) &&
      llvm::convertUTF16ToUTF8String(bytes, converted))
    text = converted;

  std::vector<std::string> ignored;
  auto result = solver::readCSV(text, &ignored);
  for (const std::string &column : ignored)
    WithColor::warning(llvm::errs(), fileName)
        << "ignoring the column '" << column << "'\n";
  if (auto *problem = std::get_if<solver::Problem>(&result))
    return std::move(*problem);
  const auto &error = std::get<solver::CSVError>(result);
  std::string place =
      llvm::formatv("{0}:{1}:{2}", fileName, error.line, error.column);
  llvm::raw_ostream &os = WithColor::error(llvm::errs(), place);
  if (error.kind)
    os << "[" << getName(*error.kind) << "] ";
  os << error.message << "\n";
  return std::nullopt;
}

SolveResult SolveCommand::solve(solver::Problem problem,
                                const PlanOptions &options) {
  using Clock = std::chrono::steady_clock;
  Clock::time_point start = Clock::now();
  Progress line("placing");
  auto onProgress = [&](const solver::Progress &now) {
    Progress::setActivity(
        llvm::formatv("best {0}, bound {1}, {2:P0} of the effort (Ctrl-C keeps "
                      "the best)",
                      formatSize(now.peak), formatSize(now.lowerBound),
                      now.spent)
            .str());
    std::chrono::duration<double> elapsed = Clock::now() - start;
    return !wasInterrupted &&
           !(timeout.getNumOccurrences() && elapsed.count() >= timeout);
  };
  llvm::sys::SetInterruptFunction([] { wasInterrupted = true; });
  SolveResult result = SolveResult::of(
      std::move(problem), options,
      {.stopAtCapacity = options.capacity && !minimize,
       .threads = llvm::hardware_concurrency(threads).compute_thread_count(),
       .onProgress = onProgress});
  llvm::sys::SetInterruptFunction(nullptr);
  return result;
}

/// A failure has no solution, but its report shows what went wrong.
llvm::Error
SolveCommand::writeFiles(const SolveResult &result,
                         const std::optional<SolveFailure> &failure) const {
  OutputFiles files;
  if (output.getNumOccurrences() && !failure)
    if (llvm::Error error = files.add(output, [&](llvm::raw_ostream &os) {
          os << solver::writeCSV(result.problem, result.solution.offsets);
        }))
      return error;
  if (!placement.report.empty()) {
    Plan plan = result.toPlan();
    if (failure)
      plan.errors.push_back(failure->error);
    if (llvm::Error error = writeReport(plan, placement.report))
      return error;
  }
  return files.commit();
}

void SolveCommand::printSummary(const SolveResult &result) const {
  llvm::raw_ostream &os = output == "-" ? llvm::errs() : llvm::outs();
  const solver::Solution &solution = result.solution;
  printText(result.toPlan(), os);
  if (solution.optimal)
    return;
  double gap = double(solution.peak - solution.lowerBound) /
               double(std::max<int64_t>(solution.lowerBound, 1));
  os << llvm::formatv("{0:P} above the lower bound of {1} B\n", gap,
                      solution.lowerBound);
  if (result.wasStopped)
    os << "stopped early; this is the best plan found\n";
}

Exit SolveCommand::run() {
  PlanOptions options;
  if (Exit status = placement.read(options); status != Exit::Done)
    return status;
  if (timeout < 0 || std::isnan(timeout))
    return failUsage("--timeout must be zero or more seconds");
  protectInputs({path});
  std::optional<solver::Problem> problem = readProblem();
  if (!problem)
    return Exit::Failed;

  SolveResult result = solve(std::move(*problem), options);

  std::optional<SolveFailure> failure = result.findFailure();
  if (failure) {
    WithColor::error(llvm::errs(), fileName) << failure->error << "\n";
    for (const std::string &note : failure->notes)
      WithColor::note(llvm::errs()) << note << "\n";
  }
  if (llvm::Error error = writeFiles(result, failure))
    return fail(std::move(error));
  if (failure)
    return Exit::Failed;
  printSummary(result);
  return Exit::Done;
}

const CommandInfo tool::kSolveCommand = {
    "solve", "Give offsets to the buffers of a CSV: id,lower,upper,size",
    "  memplan solve problem.csv -o solution.csv\n"
    "  memplan solve problem.csv -o solution.csv --capacity=1MiB\n"
    "  memplan solve problem.csv --effort=max --timeout=5 --report=plan.html\n",
    createCommand<SolveCommand>};
