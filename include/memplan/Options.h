//===- Options.h - What the pipelines can be asked for ----------*- C++ -*-===//

#ifndef MEMPLAN_OPTIONS_H
#define MEMPLAN_OPTIONS_H

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace memplan {

/// How hard the solver works. Effort is counted in work, not in seconds.
enum class Effort : uint8_t { Fast, Default, Max };

/// What may be done to make less memory live.
enum class ShrinkLevel : uint8_t {
  None,
  /// Anything that adds no multiply-adds, and next to no time.
  Free,
  /// Also smaller tiles, and recomputing.
  Max,
};

/// Where an entry function's arena comes from.
enum class WorkspaceMode : uint8_t {
  /// Each call allocates and frees it.
  Alloc,
  /// The caller passes it as a last argument.
  Argument,
  /// It is a global, so calls must not overlap.
  Global,
};

/// Where an entry's arguments and results lie.
enum class IOMode : uint8_t { Caller, Workspace };

/// Who makes code of the planned ops.
enum class BackEnd : uint8_t { User, CPU, CUDA };

inline constexpr unsigned kMostThreads = 1024;

struct PlanOptions {
  /// `cpu`, a chip such as `sm_90`, or a JSON file that describes a target.
  std::string target = "cpu";
  /// The function that the report describes. Empty: the only public one.
  std::string entry;

  /// The workspace's rules, where they differ from its pool's.
  std::optional<int64_t> addressMax, base, granule;
  /// The most bytes that the deployment has for the workspace.
  std::optional<int64_t> capacity;

  Effort effort = Effort::Default;
  ShrinkLevel shrink = ShrinkLevel::Free;
  /// Whether our own back end follows, and not the caller's. Named ops may then
  /// become generic ones, and the plan holds what that back end needs.
  bool emitsCode = false;
  /// The names of shrinking techniques to leave out.
  std::vector<std::string> skip;
  /// The entry's arguments that it may overwrite.
  std::vector<unsigned> donate;
  /// The bound of each dynamic dimension of an entry's arguments that has none.
  std::optional<int64_t> dynamicBound;
  /// A size for each such dimension, at which the report gives the workspace.
  std::optional<int64_t> dynamicSize;
  WorkspaceMode workspace = WorkspaceMode::Alloc;
  /// Makes an unplanned temporary an error, for targets with no heap.
  bool requirePlanned = false;

  /// Whether an entry's arguments and results lie in the workspace.
  IOMode io = IOMode::Caller;

  /// The processor of host code: generic, native or LLVM's name.
  std::string cpu = "generic";
  /// Its family, if that is not this machine's.
  std::string triple;
  /// Whether the code must run with no runtime, in arenas of static size.
  bool isFreestanding = false;
  /// The most CPU threads that the plan has scratch for.
  unsigned threads = 1;

  /// Whether a GPU may round the factors of f32 products to TF32.
  bool tf32 = false;
  /// A JSON file of the tiles that were fastest on a GPU.
  std::string tuning;

  /// Only the first this many buffers may share bytes. Zero turns reuse off.
  std::optional<int64_t> reuseLimit;
  /// Adds red zones, and reports any use outside a planned lifetime.
  bool sanitize = false;

  /// A .json or .html file to write, even if planning fails.
  std::string report;
  /// A CSV file to write the entry's placement problem to.
  std::string exportProblem;
};

} // namespace memplan

#endif // MEMPLAN_OPTIONS_H
