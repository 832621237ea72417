//===- Compiler.h - Plan, compile and run a model ---------------*- C++ -*-===//
//
// All that the `memplan` command does with a model. A module's context needs
// `prepareContext`, and gets the diagnostics that have a
// place in the program. Every function here consumes the module that it takes.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_COMPILER_H
#define MEMPLAN_COMPILER_H

#include "memplan/Array.h"
#include "memplan/Options.h"
#include "memplan/Report.h"
#include "memplan/Runtime/Runtime.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/SourceMgr.h"

#include <functional>

namespace memplan {

/// What `compileModel` writes.
enum class Emit : uint8_t { Library, MLIR, Placed, PTX, Cubin, Object };

enum class WeightsPlacement : uint8_t {
  /// Inside the library up to 256 MiB, and beside it above that.
  Auto,
  Inline,
  File
};

/// Which weights are made up.
enum class RandomWeights : uint8_t {
  None,
  /// Those that the file leaves out.
  Elided,
  /// Also those that repeat one number other than zero.
  All
};

enum class DeviceKind : uint8_t {
  /// A GPU where there is one. Otherwise the CPU, or the simulator for a model
  /// that needs a GPU.
  Auto,
  CUDA,
  Simulator,
  CPU
};

/// The command's options, under the same names. Here `target` starts empty,
/// which stands for the device's when running, and else for `cpu`, or
/// `kDefaultChip` where there must be kernels.
struct CompilerOptions : PlanOptions {
  CompilerOptions() { target.clear(); }

  RandomWeights randomWeights = RandomWeights::None;
  /// Of made-up weights and inputs.
  uint64_t seed = 0;

  Emit emit = Emit::Library;
  WeightsPlacement weights = WeightsPlacement::Auto;
  /// The section of an object's weights, if that is not `.rodata`.
  std::string weightsSection;
  /// Keeps what the simulator runs in a library.
  bool bitcode = true;

  DeviceKind device = DeviceKind::Auto;
  /// The relative error that a check allows, in place of each element type's.
  std::optional<double> tolerance;
  bool profile = false;
  /// How many more runs to time, after the first.
  unsigned repeat = 0;

  /// Hears of each step as it starts, such as a pass.
  std::function<void(llvm::StringRef)> onActivity = [](llvm::StringRef) {};
};

/// A failure that the context's diagnostics have explained.
struct DiagnosedError : llvm::ErrorInfo<DiagnosedError, llvm::StringError> {
  DiagnosedError();
  static char ID; // NOLINT(readability-identifier-naming): LLVM's name
};

/// Options that contradict each other, or the model.
struct OptionError : llvm::ErrorInfo<OptionError, llvm::StringError> {
  explicit OptionError(const llvm::Twine &message);
  static char ID; // NOLINT(readability-identifier-naming): LLVM's name
};

/// Gives a context the dialects, and lets it keep what exporters leave behind.
void prepareContext(mlir::MLIRContext &context);

/// Parses the main file of `sources`, which is MLIR text or bytecode. The
/// context shares `sources`, since weights may point into the file.
llvm::Expected<mlir::OwningOpRef<mlir::ModuleOp>>
parseModel(const std::shared_ptr<llvm::SourceMgr> &sources,
           mlir::MLIRContext &context);

/// Gives `dense_resource<key>` its bytes, which must outlive the context.
llvm::Error setResource(mlir::MLIRContext &context, llvm::StringRef key,
                        llvm::ArrayRef<char> bytes);

/// Places every buffer, and generates no code.
llvm::Expected<Plan> planModel(mlir::ModuleOp module, CompilerOptions options);

/// Writes what `options.emit` names at `path`, whole or not at all. For all but
/// a library, `-` is standard output.
llvm::Expected<Plan> compileModel(mlir::ModuleOp module,
                                  CompilerOptions options,
                                  llvm::StringRef path);

/// Whether the file at `path` is a shared library, and so not MLIR.
bool isLibrary(llvm::StringRef path);

/// A result of a run, or an argument that it wrote.
struct Output {
  std::string name;
  Array array;
};

/// Prints one line, with the first few numbers.
void printOutput(const Output &output, llvm::raw_ostream &os);

struct Execution {
  /// The results come first.
  std::vector<Output> outputs;
  /// With `profile`: a table for people, and a Chrome trace.
  std::string profileTable, profileTrace;
  /// With `repeat`: the time of each run.
  std::vector<double> seconds;
  /// What the target's DMA would have moved, as counted in the first run.
  int64_t transferredBytes = 0;
};

/// For the functions of memplan/Runtime/Runtime.h. The caller destroys both.
struct RuntimeHandles {
  MemPlanDevice *device;
  MemPlanModel *model;
};

/// A model in this process, and the device that it runs on.
class Executable {
public:
  /// The module's context must outlive the result, or its `dropSource`.
  static llvm::Expected<Executable> compile(mlir::ModuleOp module,
                                            CompilerOptions options);
  /// Loads a library that `compileModel` wrote.
  static llvm::Expected<Executable> load(llvm::StringRef path,
                                         CompilerOptions options);

  Executable(Executable &&) noexcept;
  ~Executable();

  /// Makes it as if it were a loaded library, but for `save`.
  void dropSource();
  /// Writes a library, as `compileModel` would have.
  llvm::Error save(llvm::StringRef path) const;
  /// This must outlive the handles, and all that is made from them.
  llvm::Expected<RuntimeHandles> share() const;

  /// Of the entry that `run` runs: the first that the options name.
  llvm::StringRef getEntryName() const;
  size_t countOutputs() const;
  /// Such as `cuda (NVIDIA H100)`.
  std::string describeDevice() const;

  /// Each of `given` is a .npy file, a number or `random`. If there are none,
  /// all arguments are made up.
  llvm::Expected<std::vector<Array>>
  makeInputs(llvm::ArrayRef<std::string> given = {}) const;

  llvm::Expected<Execution> run(std::vector<Array> inputs);

  /// The plan, with what the simulator counted in the last run. The report is
  /// brought up to date too. A loaded library has no plan.
  llvm::Expected<Plan> getPlan();

  /// Fails unless `outputs` are near those that the unplanned program gives
  /// for `inputs`. Says in `log` how near. A loaded library cannot be checked.
  llvm::Error check(std::vector<Array> inputs, llvm::ArrayRef<Output> outputs,
                    llvm::raw_ostream &log) const;

private:
  struct Impl;
  explicit Executable(CompilerOptions options);

  std::unique_ptr<Impl> impl;
};

/// Reports an input's file that cannot be read, before any time is spent.
llvm::Error checkInputFiles(llvm::ArrayRef<std::string> given);

} // namespace memplan

#endif // MEMPLAN_COMPILER_H
