//===- Artifact.cpp - What makes an artifact consistent -------------------===//

#include "Runtime/Artifact.h"

#include "Runtime/Errors.h"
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

static bool hasValidAlias(const Value &result, const Artifact &artifact) {
  if (result.aliasedArgument == -1)
    return true;
  if (!isIndexBelow(result.aliasedArgument, artifact.arguments.size()))
    return false;
  const Value &argument = artifact.arguments[result.aliasedArgument];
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
  for (const Value &argument : artifact.arguments)
    if (!isWellFormed(argument))
      return refuse("argument '", argument.name, "'");
  for (const Value &result : artifact.results)
    if (!isWellFormed(result) || !hasValidAlias(result, artifact))
      return refuse("result '", result.name, "'");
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
