//===- SolverFuzzer.cpp - Fuzz the CSV reader and the solver --------------===//
//
// An input is a CSV. A first line of the form `GRANULE BASE CAPACITY`, which
// the reader takes for a title, gives the pool.
//
//===----------------------------------------------------------------------===//

#include "memplan/Solver/CSV.h"

#include <cstdio>
#include <cstdlib>
#include <sstream>

using namespace memplan::solver;

static void require(bool holds, const char *promise) {
  if (holds)
    return;
  std::fprintf(stderr, "broken: %s\n", promise);
  std::abort();
}

static void checkRoundTrip(const Problem &problem) {
  std::string text = writeCSV(problem);
  std::variant<Problem, CSVError> again = readCSV(text);
  require(again.index() == 0, "what is written can be read");
  require(std::get<Problem>(again).buffers.size() == problem.buffers.size(),
          "no buffer is lost");
  for (size_t index = 0; index < problem.buffers.size(); ++index)
    require(std::get<Problem>(again).buffers[index].id ==
                problem.buffers[index].id,
            "ids stay as they are");
}

static void checkSolution(const Problem &problem) {
  int polls = 0;
  Solution solution = solve(
      problem, {.onProgress = [&](const Progress &) { return ++polls < 2; }});
  bool isLegal = !validate(problem, solution.offsets);
  require(isLegal == (solution.status == Status::Solved),
          "the status is that of the offsets");
  require(solution.core.empty() == (solution.status != Status::Infeasible),
          "a proof has a core");
  require(!isLegal || (solution.liveBound <= solution.lowerBound &&
                       solution.lowerBound <= solution.peak),
          "the bounds are below the peak");
}

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  std::variant<Problem, CSVError> result = readCSV({data, size});
  auto *problem = std::get_if<Problem>(&result);
  if (!problem)
    return 0;
  require(!checkProblem(*problem), "the reader accepts only valid problems");
  checkRoundTrip(*problem);

  std::istringstream title(std::string(data, size));
  if (int64_t granule = 0, base = 0; title >> granule >> base) {
    problem->granule = granule;
    problem->base = base;
    if (int64_t capacity = 0; title >> capacity)
      problem->capacity = capacity;
  }
  checkSolution(*problem);
  return 0;
}
