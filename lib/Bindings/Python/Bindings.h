//===- Bindings.h - What the extension's parts share ------------*- C++ -*-===//

#ifndef MEMPLAN_BINDINGS_PYTHON_BINDINGS_H
#define MEMPLAN_BINDINGS_PYTHON_BINDINGS_H

#include "memplan-c/Compiler.h"

#include <nanobind/nanobind.h>

#include <memory>
#include <string>

namespace memplan::python {

namespace nb = nanobind;

/// Becomes a `memplan.Error`.
struct Failure {
  std::string kind, message;
};

template <typename T, void (*Destroy)(T *)>
using Owned =
    std::unique_ptr<T, std::integral_constant<void (*)(T *), Destroy>>;

struct Executable {
  Owned<MemPlanExecutable, memplanExecutableDestroy> handle;
};

/// Throws, unless `error` is null. The message starts with `subject`.
inline void check(MemPlanError *error, const std::string &subject = "") {
  if (!error)
    return;
  Owned<MemPlanError, memplanErrorDestroy> owned(error);
  std::string kind = memplanErrorKind(error), text = memplanErrorMessage(error);
  throw Failure{kind, subject + text.substr(kind.size() + sizeof "[]")};
}

void defineContext(nb::module_ &module);

} // namespace memplan::python

#endif // MEMPLAN_BINDINGS_PYTHON_BINDINGS_H
