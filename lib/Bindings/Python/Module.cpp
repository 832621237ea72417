//===- Module.cpp - The extension behind the Python package ---------------===//

#include "Bindings/Python/Bindings.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <atomic>
#include <mutex>

using namespace memplan::python;

/// Defined by the command's library.
int memplanMain(int argc, char **argv);

namespace {
/// The options of one piece of work, and what another thread hears of it.
class Job {
public:
  explicit Job(std::map<std::string, std::string> given)
      : given(std::move(given)) {}

  MemPlanCompilerOptions getOptions();
  std::string getActivity() {
    std::scoped_lock lock(mutex);
    return activity;
  }

  std::atomic<bool> isCancelled = false;
  /// To be read once the work is over.
  std::vector<std::string> warnings;

private:
  std::map<std::string, std::string> given;
  std::mutex mutex;
  std::string activity;
};

struct Source {
  /// Declared first, so that they outlive the handle.
  std::vector<nb::object> resources;
  Owned<MemPlanSource, memplanSourceDestroy> handle;
};

struct Report {
  Report() = default;
  Report(Report &&other) noexcept : plan(std::exchange(other.plan, {})) {}
  ~Report() { mlirMemPlanPlanDestroy(plan); }

  template <auto Print>
  nb::bytes print() const {
    std::string text;
    Print(
        plan,
        [](MlirStringRef part, void *to) {
          static_cast<std::string *>(to)->append(part.data, part.length);
        },
        &text);
    return nb::bytes(text.data(), text.size());
  }

  MlirMemPlanPlan plan{};
};
} // namespace

MemPlanCompilerOptions Job::getOptions() {
  auto get = [&](const char *name) {
    return given.contains(name) ? given[name].c_str() : nullptr;
  };
  return {get("plan"),
          get("cpu"),
          get("device"),
          get("weights"),
          get("random_weights"),
          [](void *user, const char *activity) {
            auto *self = static_cast<Job *>(user);
            std::scoped_lock lock(self->mutex);
            self->activity = activity;
            return !self->isCancelled;
          },
          [](void *user, const char *message) {
            static_cast<Job *>(user)->warnings.emplace_back(message);
          },
          this};
}

static MlirStringRef toRef(const nb::bytes &bytes) {
  return {bytes.c_str(), bytes.size()};
}

/// Calls a function of the C API that takes long, and lets Python run
/// meanwhile.
template <typename... Parameters, typename... Arguments>
static void callUnlocked(MemPlanError *(*function)(Parameters...),
                         Arguments... arguments) {
  nb::gil_scoped_release unlocked;
  check(function(arguments...));
}

static void defineSource(nb::module_ &module) {
  using Bytes = nb::ndarray<const uint8_t, nb::c_contig, nb::device::cpu>;
  nb::class_<Source>(module, "Source")
      .def("__init__",
           [](Source *self, const char *name, const nb::bytes &bytes) {
             MemPlanSource *handle = nullptr;
             callUnlocked(memplanSourceParse, name, toRef(bytes), &handle);
             (new (self) Source)->handle.reset(handle);
           })
      .def("set_resource",
           [](Source &self, const char *key, nb::handle array) {
             auto bytes = nb::cast<Bytes>(array, /*convert=*/false);
             self.resources.push_back(nb::borrow(array));
             check(memplanSourceSetResource(
                 self.handle.get(), key,
                 {reinterpret_cast<const char *>(bytes.data()), bytes.size()}));
           })
      .def("write",
           [](Source &self, const char *path) {
             callUnlocked(memplanSourceWrite, self.handle.get(), path);
           })
      .def("plan",
           [](Source &self, Job &job) {
             Report report;
             MemPlanCompilerOptions options = job.getOptions();
             callUnlocked(memplanSourcePlan, self.handle.get(), &options,
                          &report.plan);
             return report;
           })
      .def("compile", [](Source &self, Job &job) {
        std::pair<Report, Executable> made;
        MemPlanCompilerOptions options = job.getOptions();
        MemPlanExecutable *handle = nullptr;
        callUnlocked(memplanSourceCompile, self.handle.get(), &options,
                     &made.first.plan, &handle);
        made.second.handle.reset(handle);
        return made;
      });
}

static void translateFailure(const std::exception_ptr &thrown, void *) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Failure &failure) {
    nb::object type = nb::module_::import_("memplan._error").attr("Error");
    nb::bytes message(failure.message.c_str());
    PyErr_SetObject(
        type.ptr(),
        type(failure.kind, message.attr("decode")("utf-8", "replace")).ptr());
  }
}

NB_MODULE(_native, module) {
  nb::register_exception_translator(translateFailure);
  nb::class_<Job>(module, "Job")
      .def(nb::init<std::map<std::string, std::string>>())
      .def_prop_ro("activity", &Job::getActivity)
      .def_ro("warnings", &Job::warnings)
      .def("cancel", [](Job &self) { self.isCancelled = true; });
  nb::class_<Report>(module, "Report")
      .def("text", &Report::print<mlirMemPlanPlanPrintText>)
      .def("json", &Report::print<mlirMemPlanPlanPrintJSON>)
      .def("html", &Report::print<mlirMemPlanPlanPrintHTML>);
  nb::class_<Executable>(module, "Executable")
      .def("save", [](Executable &self, const char *path) {
        callUnlocked(memplanExecutableSave, self.handle.get(), path);
      });
  defineSource(module);
  defineContext(module);

  module.def("load", [](const char *path, Job &job) {
    MemPlanCompilerOptions options = job.getOptions();
    MemPlanExecutable *handle = nullptr;
    callUnlocked(memplanExecutableLoad, path, &options, &handle);
    Executable loaded;
    loaded.handle.reset(handle);
    return loaded;
  });
  module.def("solve", [](const char *name, const nb::bytes &csv, Job &job) {
    Report report;
    MemPlanCompilerOptions options = job.getOptions();
    callUnlocked(memplanSolve, name, toRef(csv), &options, &report.plan);
    return report;
  });
  module.def("main", [](const std::vector<nb::bytes> &arguments) {
    std::vector<char *> words;
    words.reserve(arguments.size());
    for (const nb::bytes &argument : arguments)
      words.push_back(const_cast<char *>(argument.c_str()));
    return memplanMain(static_cast<int>(words.size()), words.data());
  });
}
