//===- Flags.cpp - The options that subcommands share ---------------------===//

#include "Flags.h"

#include "Compiler/SolveResult.h"
#include "Progress.h"
#include "Support/Files.h"
#include "memplan/Range/Range.h"
#include "memplan/Range/Units.h"
#include "memplan/Report.h"

using namespace memplan;
using namespace memplan::tool;

static Exit failWithKind(Kind kind, const llvm::Twine &message) {
  return fail("[" + llvm::StringRef(getName(kind)) + "] " + message);
}

Exit SizeFlag::read(std::optional<int64_t> &size) const {
  if (!getNumOccurrences())
    return Exit::Done;
  std::string given = ("--" + ArgStr + "=" + getValue()).str();
  std::optional<CheckedInt> parsed = parseSize(getValue());
  if (!parsed)
    return failUsage(given + " " + explainBadSize(getValue()));
  if (parsed->overflowed())
    return failWithKind(Kind::ArithmeticOverflow, given + " is above 2^63 - 1");
  size = parsed->get();
  return Exit::Done;
}

Exit PlacementFlags::read(PlanOptions &options) const {
  if (report.getNumOccurrences() && !isReportPath(report))
    return failUsage("--report=" + report + " must end in .json or .html");
  options.report = report;
  options.effort = effort;

  for (auto [flag, size] :
       {std::pair(&addressMax, &options.addressMax),
        std::pair(&base, &options.base), std::pair(&granule, &options.granule),
        std::pair(&capacity, &options.capacity)})
    if (Exit status = flag->read(*size); status != Exit::Done)
      return status;

  if (std::optional<Violation> violation = checkRules(getRules(options)))
    return failWithKind(violation->kind, "the workspace " + violation->detail);
  return Exit::Done;
}

Exit ModelFlags::read(CompilerOptions &options) const {
  if (target.getNumOccurrences() && target.empty())
    return failUsage("--target needs cpu, a chip or a JSON file");
  protectInputs({path, target, tuning});
  options.onActivity = Progress::setActivity;
  options.entry = entry;
  options.target = target;
  options.shrink = shrink;
  options.skip.assign(skip.begin(), skip.end());
  options.donate.assign(donate.begin(), donate.end());
  if (dynamicBound.getNumOccurrences())
    options.dynamicBound = dynamicBound.getValue();
  if (dynamicSize.getNumOccurrences())
    options.dynamicSize = dynamicSize.getValue();
  options.requirePlanned = requirePlanned;
  options.io = io;
  options.triple = triple;
  if (threads < 1 || threads > kMostThreads)
    return failUsage("--threads must be from 1 to " +
                     llvm::Twine(kMostThreads));
  options.threads = threads;
  options.tf32 = tf32;
  options.tuning = tuning;
  if (reuseLimit.getNumOccurrences())
    options.reuseLimit = reuseLimit.getValue();
  options.exportProblem = exportProblem;
  return placement.read(options);
}

Exit CompilationFlags::read(CompilerOptions &options) const {
  options.randomWeights = randomWeights;
  options.seed = seed;
  options.sanitize = sanitize;
  return model.read(options);
}
