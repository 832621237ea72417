//===- Compiler.cpp - Plan and compile a model, from C --------------------===//

#include "memplan-c/Compiler.h"

#include "Compiler/SolveResult.h"
#include "Pipelines/PipelineOptions.h"
#include "Report/Readers.h"
#include "Runtime/Handles.h"
#include "Support/Files.h"
#include "memplan/Compiler.h"
#include "memplan/Pipelines.h"
#include "memplan/Range/Units.h"
#include "memplan/Solver/CSV.h"
#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/CAPI/Support.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/Threading.h"

using namespace memplan;
using llvm::StringRef;

struct MemPlanSource {
  MemPlanSource();

  std::shared_ptr<llvm::SourceMgr> files = std::make_shared<llvm::SourceMgr>();
  mlir::MLIRContext context{mlir::MLIRContext::Threading::DISABLED};
  mlir::OwningOpRef<mlir::ModuleOp> module;
  MemPlanCompilerOptions listener{};
  std::string errors;
};

struct MemPlanExecutable {
  ~MemPlanExecutable() {
    memplanModelDestroy(handles.model);
    memplanDeviceDestroy(handles.device);
  }

  Executable object;
  RuntimeHandles handles;
};

static std::string describe(mlir::Diagnostic &diagnostic) {
  constexpr size_t kLongest = 2000;
  std::string place = formatLocation(diagnostic.getLocation());
  std::string text = (place.empty() ? "" : place + ": ") +
                     diagnostic.str().substr(0, kLongest);
  for (mlir::Diagnostic &note : diagnostic.getNotes())
    text += "\nnote: " + describe(note);
  return text;
}

MemPlanSource::MemPlanSource() {
  prepareContext(context);
  context.getDiagEngine().registerHandler([this](mlir::Diagnostic &found) {
    if (found.getSeverity() == mlir::DiagnosticSeverity::Error)
      errors += (errors.empty() ? "" : "\n") + describe(found);
    else if (listener.onWarning)
      listener.onWarning(listener.user, describe(found).c_str());
  });
}

/// Moves the kind from the message, where it has one, to its own field.
static MemPlanError *refuse(std::string kind, std::string message) {
  llvm::SmallVector<StringRef, 3> parts;
  if (llvm::Regex("(^|: )\\[([a-z-]+)\\] ")
          .match(StringRef(message).split('\n').first, &parts)) {
    kind = parts[2];
    message.erase(parts[2].data() - message.data() - 1, kind.size() + 3);
  }
  return runtime::core::toError({std::move(kind), std::move(message)});
}

static MemPlanError *refuse(llvm::Error error,
                            MemPlanSource *source = nullptr) {
  if (!error)
    return nullptr;
  bool isDiagnosed = error.isA<DiagnosedError>();
  const char *kind = error.isA<OptionError>() ? "bad-usage" : "bad-input";
  std::string message = toString(std::move(error));
  return refuse(kind, isDiagnosed && source ? std::exchange(source->errors, "")
                                            : message);
}

template <typename Enum>
static llvm::Error readChoice(StringRef option, const char *given, Enum &value,
                              llvm::ArrayRef<StringRef> names) {
  if (!given)
    return llvm::Error::success();
  const auto *found = llvm::find(names, given);
  if (found == names.end())
    return llvm::make_error<OptionError>(option + " must be one of " +
                                         llvm::join(names, ", "));
  value = static_cast<Enum>(found - names.begin());
  return llvm::Error::success();
}

static llvm::Error readOptions(const MemPlanCompilerOptions *given,
                               CompilerOptions &options) {
  if (!given)
    return llvm::Error::success();
  std::string why;
  auto parsed = parsePlanOptions(given->plan ? given->plan : "", "",
                                 [&](const llvm::Twine &message) {
                                   why = message.str();
                                   return llvm::failure();
                                 });
  if (failed(parsed))
    return llvm::make_error<OptionError>(why);
  static_cast<PlanOptions &>(options) = std::move(*parsed);
  if (given->cpu)
    options.cpu = given->cpu;
  if (given->onActivity)
    options.onActivity = [given](StringRef activity) {
      given->onActivity(given->user, activity.str().c_str());
    };
  return llvm::joinErrors(
      readChoice("device", given->device, options.device,
                 {"auto", "cuda", "sim", "cpu"}),
      llvm::joinErrors(readChoice("weights", given->weights, options.weights,
                                  {"auto", "inline", "file"}),
                       readChoice("random_weights", given->randomWeights,
                                  options.randomWeights,
                                  {"none", "elided", "all"})));
}

MemPlanError *memplanSourceParse(const char *name, MlirStringRef bytes,
                                 MemPlanSource **source) {
  auto made = std::make_unique<MemPlanSource>();
  made->files->AddNewSourceBuffer(
      prepareForParsing(
          llvm::MemoryBuffer::getMemBufferCopy(unwrap(bytes), name)),
      {});
  if (llvm::Error error =
          parseModel(made->files, made->context).moveInto(made->module))
    return refuse(std::move(error), made.get());
  *source = made.release();
  return nullptr;
}

MemPlanError *memplanSourceSetResource(MemPlanSource *source, const char *key,
                                       MlirStringRef bytes) {
  return refuse(setResource(source->context, key, {bytes.data, bytes.length}));
}

MemPlanError *memplanSourceWrite(MemPlanSource *source, const char *path) {
  return refuse(writeFile(path, [&](llvm::raw_ostream &os) {
    (void)mlir::writeBytecodeToFile(*source->module, os);
  }));
}

/// Calls `work` with the options, and with their listener in place.
static MemPlanError *
useSource(MemPlanSource *source, const MemPlanCompilerOptions *given,
          llvm::function_ref<llvm::Error(CompilerOptions)> work) {
  CompilerOptions options;
  if (llvm::Error error = readOptions(given, options))
    return refuse(std::move(error));
  source->listener = given ? *given : MemPlanCompilerOptions{};
  return refuse(work(std::move(options)), source);
}

static llvm::Error give(llvm::Expected<Plan> made, MlirMemPlanPlan *plan) {
  if (made)
    plan->ptr = new Plan(std::move(*made));
  return made.takeError();
}

static llvm::Error give(Executable made, MemPlanExecutable **executable) {
  llvm::Expected<RuntimeHandles> handles = made.share();
  if (handles)
    *executable = new MemPlanExecutable{std::move(made), *handles};
  return handles.takeError();
}

MemPlanError *memplanSourcePlan(MemPlanSource *source,
                                const MemPlanCompilerOptions *options,
                                MlirMemPlanPlan *plan) {
  return useSource(source, options, [&](CompilerOptions own) {
    return give(planModel(*source->module, std::move(own)), plan);
  });
}

MemPlanError *memplanSourceCompile(MemPlanSource *source,
                                   const MemPlanCompilerOptions *options,
                                   MlirMemPlanPlan *plan,
                                   MemPlanExecutable **executable) {
  return useSource(source, options, [&](CompilerOptions own) {
    llvm::Expected<Executable> made =
        Executable::compile(*source->module, std::move(own));
    if (!made)
      return made.takeError();
    llvm::Expected<Plan> figures = made->getPlan();
    if (!figures)
      return figures.takeError();
    made->dropSource();
    if (llvm::Error error = give(std::move(*made), executable))
      return error;
    return give(std::move(figures), plan);
  });
}

void memplanSourceDestroy(MemPlanSource *source) { delete source; }

MemPlanError *memplanExecutableLoad(const char *path,
                                    const MemPlanCompilerOptions *options,
                                    MemPlanExecutable **executable) {
  CompilerOptions own;
  if (llvm::Error error = readOptions(options, own))
    return refuse(std::move(error));
  llvm::Expected<Executable> made = Executable::load(path, std::move(own));
  return refuse(made ? give(std::move(*made), executable) : made.takeError());
}

MemPlanError *memplanExecutableSave(const MemPlanExecutable *executable,
                                    const char *path) {
  return refuse(executable->object.save(path));
}

MemPlanDevice *memplanExecutableDevice(const MemPlanExecutable *executable) {
  return executable->handles.device;
}

MemPlanModel *memplanExecutableModel(const MemPlanExecutable *executable) {
  return executable->handles.model;
}

void memplanExecutableDestroy(MemPlanExecutable *executable) {
  delete executable;
}

MemPlanError *memplanSolve(const char *name, MlirStringRef csv,
                           const MemPlanCompilerOptions *options,
                           MlirMemPlanPlan *plan) {
  CompilerOptions own;
  if (llvm::Error error = readOptions(options, own))
    return refuse(std::move(error));
  if (std::optional<Violation> violation = checkRules(getRules(own)))
    return refuse(std::string(getName(violation->kind)),
                  "the workspace " + violation->detail);
  auto read = solver::readCSV(unwrap(csv));
  if (auto *error = std::get_if<solver::CSVError>(&read))
    return refuse(error->kind ? std::string(getName(*error->kind))
                              : "bad-input",
                  llvm::formatv("{0}:{1}:{2}: {3}", name, error->line,
                                error->column, error->message));
  auto onProgress = [&](const solver::Progress &now) {
    std::string activity =
        llvm::formatv("best {0}, bound {1}", formatSize(now.peak),
                      formatSize(now.lowerBound));
    return !options || !options->onActivity ||
           options->onActivity(options->user, activity.c_str());
  };
  SolveResult result =
      SolveResult::of(std::get<solver::Problem>(std::move(read)), own,
                      {.stopAtCapacity = own.capacity.has_value(),
                       .threads = own.threads,
                       .onProgress = onProgress});
  if (std::optional<SolveFailure> failure = result.findFailure()) {
    failure->notes.insert(failure->notes.begin(), failure->error);
    return refuse("bad-input", llvm::join(failure->notes, "\nnote: "));
  }
  return refuse(give(result.toPlan(), plan));
}
