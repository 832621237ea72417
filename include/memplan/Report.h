//===- Report.h - A plan as plain data, text, JSON and HTML -----*- C++ -*-===//
//
// `readPlan` reads placed IR back, and the other functions show the result. A
// plan holds no IR, so it outlives its module, and can be filled by hand.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_REPORT_H
#define MEMPLAN_REPORT_H

#include "memplan/Options.h"
#include "llvm/Support/Error.h"

#include <array>
#include <variant>

namespace mlir {
class ModuleOp;
} // namespace mlir

namespace memplan {

struct PlannedBuffer {
  enum class Role : uint8_t { Temporary, Call, Constant, Appended };
  /// Half-open steps of the program.
  struct Stretch {
    int64_t begin = 0, end = 0;
  };

  /// Each of these is empty where the program does not say.
  std::string name, type, location;
  /// The op or kernel that uses it first.
  std::string firstUser;
  Role role = Role::Temporary;
  /// Missing where planning failed before the buffer was placed.
  std::optional<int64_t> offset;
  int64_t size = 0;
  /// The size rounded up to the pool's granule.
  int64_t reserved = 0;
  int64_t alignment = 1;
  /// Constants and appended storage have none: they last as long as the module.
  std::vector<Stretch> live;
};

/// One pool, as one function or kernel uses it. Figures count from the base.
struct PlannedPool {
  std::string name, function;
  bool isLocal = false;
  int64_t base = 0, granule = 1;
  std::optional<int64_t> capacity;
  /// The largest end offset that the pool's address format allows.
  std::optional<int64_t> addressLimit;

  int64_t peak = 0, liveBound = 0;
  bool optimal = false;
  /// The first bytes, which an earlier stage owns.
  int64_t reservedPrefix = 0;
  int64_t appended = 0;
  std::vector<PlannedBuffer> buffers;
};

/// The memory that a kernel reads an operand from.
struct OperandPlacement {
  std::string operand, memory, reason;
};

struct KernelFigures {
  using Value = std::variant<int64_t, double, std::string>;

  std::string name;
  int64_t sharedBytes = 0, sharedLiveBytes = 0, constantBytes = 0;
  /// Whatever else is known, under its JSON key: `registers`, `spill_bytes`...
  std::vector<std::pair<std::string, Value>> others;
  std::vector<OperandPlacement> placements;

  /// Adds one of `others`, or replaces it.
  void set(llvm::StringRef key, Value value);
};

struct UnplannedBuffer {
  std::string location, type, reason;
};

/// What a shrinking technique took off the live bound, and at what cost.
struct Saving {
  std::string technique;
  int64_t bytes = 0, extraMultiplyAdds = 0, extraOperations = 0;
};

/// Ops that run in one loop, a tile at a time.
struct PlannedGroup {
  int64_t id = 0, ops = 0, tile = 0, trips = 0;
  /// The rows that one trip hands to the next.
  int64_t carriedBytes = 0;
  std::string location;
  int64_t transferredBytes = 0;
};

/// How the workspace follows the size of every dynamic dimension.
struct Scaling {
  /// The sizes that the other figures are for, and whether those are bounds.
  std::vector<int64_t> plannedSizes;
  bool isBounded = true;
  /// Near those sizes, and without padding.
  std::string formula;
  /// Pairs of a size and the workspace.
  std::vector<std::pair<int64_t, int64_t>> curve;
  /// The largest size that is within the limits, if there are any.
  std::optional<int64_t> longest;
};

/// docs/reports.md gives the meaning of each figure.
struct Plan {
  /// Both are empty for a bare placement problem.
  std::string entry, target;
  /// Where there are several, each one's workspace. `entry` has the largest.
  std::vector<std::pair<std::string, int64_t>> entries;
  int64_t workspaceBytes = 0, liveBoundBytes = 0;
  bool optimal = false;
  int64_t weightsBytes = 0, appendedBytes = 0, reservedBytes = 0;
  int64_t stateBytes = 0, multiplyAdds = 0, extraMultiplyAdds = 0;
  /// Each of these is there only where it applies, and is known.
  std::optional<int64_t> launches, workspaceBytesAtSize, transferredBytes;
  std::optional<int64_t> leastTransferredBytes, cycles, stackBytes, codeBytes;
  /// Pairs of extra multiply-adds, and the live bytes that they would reach.
  std::vector<std::pair<int64_t, int64_t>> recomputeCurve;
  /// For each op or loop: the cycles of computing, of moving, and of both.
  std::vector<std::array<int64_t, 3>> timeline;
  std::optional<Scaling> scaling;
  std::vector<PlannedGroup> groups;

  /// The entry's pools come first.
  std::vector<PlannedPool> pools;
  std::vector<KernelFigures> kernels;
  std::vector<UnplannedBuffer> unplanned;
  std::vector<Saving> savings;
  /// If there are any, planning failed, and this is the best placement found.
  std::vector<std::string> errors;
};

/// Reads the plan of the entry that `options` names from memplan IR: after
/// `buildPlacePipeline`, whether it succeeded or not, and before conversion.
llvm::Expected<Plan> readPlan(mlir::ModuleOp module,
                              const PlanOptions &options = {});

void printText(const Plan &plan, llvm::raw_ostream &os);
void printJSON(const Plan &plan, llvm::raw_ostream &os);
/// Prints one page that needs no other file.
void printHTML(const Plan &plan, llvm::raw_ostream &os);

/// Whether `path` ends in an extension that `writeReport` knows.
bool isReportPath(llvm::StringRef path);

/// Writes a .json or .html file, whole or not at all.
llvm::Error writeReport(const Plan &plan, llvm::StringRef path);

} // namespace memplan

#endif // MEMPLAN_REPORT_H
