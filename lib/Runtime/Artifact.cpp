//===- Artifact.cpp - What makes an artifact consistent -------------------===//

#include "Runtime/Artifact.h"

#include "Runtime/Errors.h"
#include "Runtime/Shape.h"
#include "memplan/Range/CheckedInt.h"

#include <algorithm>

using namespace memplan;
using namespace memplan::runtime;

static bool isIndexBelow(int64_t index, size_t count) {
  return index >= 0 && static_cast<size_t>(index) < count;
}

static bool isWellFormed(const Value &value) {
  if (value.elementBytes < 1 || value.alignment < 1)
    return false;
  if (value.scalar)
    return value.shape.empty() && value.elementBytes <= kMaxScalarBytes;
  CheckedInt bytes = value.elementBytes;
  for (const Dimension &dimension : value.shape) {
    if (dimension.size < kDynamic || dimension.bound < kDynamic)
      return false;
    if (dimension.size != kDynamic)
      bytes *= dimension.size;
  }
  return !bytes.overflowed();
}

static bool isWellFormed(const Storage &storage) {
  return storage.bytes >= 0 && storage.alignment >= 1 && storage.base >= 0;
}

static bool isWellFormed(const WeightsFile &file) {
  return file.bytes > 0 && !file.name.empty() &&
         file.name.find('/') == std::string::npos;
}

static bool isWellFormed(const Variable &variable, const Artifact &artifact) {
  return isWellFormed(variable.value) && hasStaticShape(variable.value) &&
         variable.offset >= 0 &&
         *getMaxBytes(variable.value) <= artifact.stateBytes - variable.offset;
}

static bool hasValidAlias(const Value &result, const Signature &entry) {
  if (result.aliasedArgument == -1)
    return true;
  if (!isIndexBelow(result.aliasedArgument, entry.arguments.size()))
    return false;
  const Value &argument = entry.arguments[result.aliasedArgument];
  return !argument.scalar && argument.elementBytes == result.elementBytes &&
         argument.shape.size() == result.shape.size();
}

static bool isWellFormed(const Kernel &kernel, const Artifact &artifact) {
  return isIndexBelow(kernel.module, artifact.modules.size()) &&
         kernel.sharedBytes >= 0 && kernel.sharedBytes <= INT32_MAX &&
         std::ranges::all_of(kernel.sharedRanges, [](const SharedRange &range) {
           return range.offset >= 0 && range.bytes >= 0 &&
                  range.bytes <= kMaxBytes - range.offset;
         });
}

Status runtime::validate(const Artifact &artifact) {
  auto refuse = [](const auto &...parts) {
    return fail(kinds::kBadArtifact, "the model's ", parts...,
                " makes no sense");
  };
  if (artifact.entries.empty())
    return refuse("list of entries");
  for (const Signature &entry : artifact.entries) {
    for (const Value &argument : entry.arguments)
      if (!isWellFormed(argument))
        return refuse("argument '", argument.name, "'");
    for (const Value &result : entry.results)
      if (!isWellFormed(result) || !hasValidAlias(result, entry))
        return refuse("result '", result.name, "'");
  }
  if (artifact.stateBytes < std::ssize(artifact.state.get()))
    return refuse("state");
  for (const Variable &variable : artifact.variables)
    if (!isWellFormed(variable, artifact))
      return refuse("variable '", variable.value.name, "'");
  for (const Kernel &kernel : artifact.kernels)
    if (artifact.isForCpu() || !isWellFormed(kernel, artifact))
      return refuse("kernel '", kernel.name, "'");
  if (artifact.isForCpu() && !artifact.modules.empty())
    return refuse("device code");
  if (!isWellFormed(artifact.workspace))
    return refuse("workspace");
  if (!isWellFormed(artifact.staging))
    return refuse("host pool");
  if (artifact.dataAlignment < 1)
    return refuse("alignment of weights");
  if (artifact.weightsFile && !isWellFormed(*artifact.weightsFile))
    return refuse("weights file");
  return {};
}

std::string runtime::describeType(const Value &value) {
  if (value.scalar)
    return value.elementType;
  std::string text = value.elementType + "[";
  const char *separator = "";
  for (const Dimension &dimension : value.shape) {
    text += std::exchange(separator, ", ");
    if (dimension.size != kDynamic)
      text += concat(dimension.size);
    else
      text +=
          dimension.bound == kDynamic ? "?" : concat("?<=", dimension.bound);
  }
  return text + "]";
}

Result<size_t> Artifact::findEntry(std::string_view name) const {
  std::string names;
  for (size_t index = 0; index < entries.size(); ++index) {
    if (name.empty() || name == entries[index].name)
      return index;
    names += concat(index ? ", '" : "'", entries[index].name, "'");
  }
  return fail(kinds::kBadUsage, "the model has no entry '", name, "'; it has ",
              names);
}

Blob Blob::allocate(size_t count, size_t alignment, char *&data) {
  auto padded = std::make_shared<std::string>(count + alignment, '\0');
  data =
      padded->data() + -reinterpret_cast<uintptr_t>(padded->data()) % alignment;
  Blob blob = view({data, count});
  blob.owner = std::move(padded);
  return blob;
}
