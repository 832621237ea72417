//===- Bindings.cpp - Where a context's arguments and results are ---------===//

#include "Runtime/Bindings.h"

#include "Runtime/Shape.h"

#include <algorithm>
#include <cstring>

using namespace memplan::runtime;
using namespace memplan::runtime::core;

static std::vector<Binding> makeBindings(const std::vector<Value> &values,
                                         const char *role) {
  std::vector<Binding> bindings;
  for (const Value &value : values) {
    Binding binding{&value, concat(role, " ", bindings.size())};
    for (const Dimension &dimension : value.shape)
      binding.sizes.push_back(dimension.size);
    bindings.push_back(std::move(binding));
  }
  return bindings;
}

static Status checkIndex(size_t index, const std::vector<Binding> &bindings,
                         const char *role) {
  if (index < bindings.size())
    return {};
  return fail(kinds::kBadUsage, "there is no ", role, " ", index,
              ": the model has ", bindings.size());
}

static Status checkRoom(const Binding &binding, const Buffer &buffer,
                        int64_t bytes) {
  if (bytes <= buffer.getBytes())
    return {};
  return fail(kinds::kOutOfBounds, binding.label, ", ",
              describeType(*binding.value), ", needs ", bytes,
              " bytes, and its buffer has ", buffer.getBytes());
}

Status core::checkUsable(const Buffer &buffer, const Device &device,
                         std::string_view label) {
  if (&buffer.getDevice() != &device)
    return fail(kinds::kBadUsage, label, " belongs to another device handle");
  if (buffer.isLoanOver())
    return fail(kinds::kBadUsage, label,
                " was borrowed memory, and its buffer has been destroyed");
  return {};
}

Bindings::Bindings(const Signature &signature, Queue &queue, Scratch &scratch,
                   bool allowStaging)
    : queue(queue), scratch(scratch), allowStaging(allowStaging),
      arguments(makeBindings(signature.arguments, "argument")),
      results(makeBindings(signature.results, "result")),
      hostArguments(arguments.size()) {}

Result<bool> Bindings::needsStaging(const Binding &binding,
                                    const Buffer &buffer) const {
  MEMPLAN_TRY(checkUsable(buffer, queue.getDevice(), binding.label));
  int64_t alignment = binding.value->alignment;
  int64_t above = getMisalignment(buffer.getAddress(), {0, alignment});
  if (buffer.isDeviceVisible() && above == 0)
    return false;
  if (allowStaging)
    return true;
  if (!buffer.isDeviceVisible())
    return fail(kinds::kNotZeroCopy, binding.label,
                " is in pageable memory, which a kernel cannot reach; map it, "
                "or allow staging copies");
  return fail(kinds::kMisaligned, binding.label, " starts ", above,
              " bytes past a multiple of ", alignment,
              "; align it, or allow staging copies");
}

Status Bindings::reserveStandIn(Binding &binding, int64_t bytes) {
  if (binding.standIn && binding.standIn->getBytes() >= bytes)
    return {};
  BufferRef larger;
  MEMPLAN_TRY(assign(larger, queue.allocate(Memory::Device,
                                            {bytes, binding.value->alignment},
                                            binding.label)));
  scratch.retire(std::exchange(binding.standIn, std::move(larger)));
  return {};
}

Status Bindings::bindArgument(size_t index, BufferRef buffer,
                              std::span<const int64_t> sizes) {
  MEMPLAN_TRY(checkIndex(index, arguments, "argument"));
  Binding &binding = arguments[index];
  if (binding.value->scalar)
    return fail(kinds::kBadUsage, binding.label, " is a scalar, not a buffer");
  if (sizes.empty() && hasStaticShape(*binding.value))
    sizes = binding.sizes;

  int64_t bytes = 0;
  bool staged = false;
  MEMPLAN_TRY(
      assign(bytes, getCheckedBytes(*binding.value, binding.label, sizes)));
  MEMPLAN_TRY(checkRoom(binding, *buffer, bytes));
  MEMPLAN_TRY(assign(staged, needsStaging(binding, *buffer)));
  bool sameSizes = std::ranges::equal(sizes, binding.sizes);
  if (buffer == binding.given && sameSizes)
    return {};

  buffer->addUser(queue.getFence());
  if (staged)
    MEMPLAN_TRY(reserveStandIn(binding, bytes));
  // A graph sees only the stand-in, whichever buffer that is filled from.
  changed |= !(staged && binding.staged && sameSizes);
  hasNewNumbers |= !sameSizes;
  if (!sameSizes)
    std::ranges::copy(sizes, binding.sizes.begin());
  binding.given = std::move(buffer);
  binding.staged = staged;
  binding.bytes = bytes;
  binding.ready = true;
  return {};
}

Status Bindings::setScalar(size_t index, const void *data, size_t bytes) {
  MEMPLAN_TRY(checkIndex(index, arguments, "argument"));
  Binding &binding = arguments[index];
  const Value &value = *binding.value;
  if (!value.scalar || std::cmp_not_equal(bytes, value.elementBytes))
    return fail(kinds::kBadUsage, binding.label, " is ", describeType(value),
                ", not a scalar of ", bytes, " bytes");
  if (std::memcmp(binding.scalar.data(), data, bytes) != 0)
    changed = hasNewNumbers = true;
  std::memcpy(binding.scalar.data(), data, bytes);
  binding.ready = true;
  return {};
}

Status Bindings::bindResult(size_t index, BufferRef buffer) {
  MEMPLAN_TRY(checkIndex(index, results, "result"));
  Binding &binding = results[index];
  const Value &value = *binding.value;
  if (value.aliasedArgument >= 0)
    return fail(kinds::kBadUsage, binding.label, " is left in argument ",
                value.aliasedArgument, ", and takes no buffer of its own");
  if (buffer == binding.given)
    return {};

  bool staged = false;
  if (buffer) {
    if (hasStaticShape(value))
      MEMPLAN_TRY(checkRoom(binding, *buffer, *getMaxBytes(value)));
    MEMPLAN_TRY(assign(staged, needsStaging(binding, *buffer)));
    buffer->addUser(queue.getFence());
  }
  binding.given = std::move(buffer);
  binding.staged = staged;
  binding.ready = false;
  changed = true;
  return {};
}

Status Bindings::checkComplete() const {
  for (const Binding &argument : arguments)
    if (!argument.ready)
      return fail(kinds::kBadUsage, argument.label, ", ",
                  describeType(*argument.value), ", has not been bound");
  for (const std::vector<Binding> *bindings : {&arguments, &results})
    for (const Binding &binding : *bindings)
      if (binding.given)
        MEMPLAN_TRY(
            checkUsable(*binding.given, queue.getDevice(), binding.label));
  return {};
}

namespace {
/// Bytes of the caller's that the model's code uses in place.
struct Claim {
  std::string_view label;
  cu::Address begin = 0;
  int64_t bytes = 0;
  bool written = false;
};
} // namespace

std::vector<int64_t> Bindings::getDynamicSizes() const {
  std::vector<int64_t> sizes;
  for (const Binding &argument : arguments)
    for (size_t dim = 0; dim < argument.value->shape.size(); ++dim)
      if (argument.value->shape[dim].size == kDynamic)
        sizes.push_back(argument.sizes[dim]);
  return sizes;
}

Status Bindings::checkDisjoint(const Buffer &workspace,
                               int64_t workspaceBytes) const {
  size_t count = arguments.size() + results.size();
  auto getClaim = [&](size_t position) -> Claim {
    if (position == count)
      return {"the workspace", toAddress(workspace.getAddress()),
              workspaceBytes, true};
    bool isResult = position >= arguments.size();
    const Binding &binding =
        isResult ? results[position - arguments.size()] : arguments[position];
    if (!binding.given || binding.staged)
      return {};
    const Value &value = *binding.value;
    int64_t room = binding.given->getBytes();
    return {binding.label, toAddress(binding.given->getAddress()),
            isResult ? std::min(getMaxBytes(value).value_or(room), room)
                     : binding.bytes,
            isResult || value.written || value.donated};
  };

  for (size_t first = 0; first <= count; ++first) {
    Claim writer = getClaim(first);
    for (size_t second = 0; writer.written && second <= count; ++second) {
      Claim other = getClaim(second);
      cu::Address begin = std::max(writer.begin, other.begin);
      cu::Address end =
          std::min(writer.begin + writer.bytes, other.begin + other.bytes);
      if (first != second && begin < end)
        return fail(kinds::kLiveOverlap, "the model writes ", writer.label,
                    ", which shares ", end - begin, " bytes with ",
                    other.label);
    }
  }
  return {};
}

const MemPlanHostArgument *Bindings::beginHostCode() {
  for (size_t index = 0; index < arguments.size(); ++index) {
    Binding &binding = arguments[index];
    hostArguments[index] = {binding.value->scalar
                                ? binding.scalar.data()
                                : binding.getStorage()->getAddress(),
                            binding.sizes.data()};
  }
  for (Binding &result : results)
    result.ready = false;
  return hostArguments.data();
}

Result<void *> Bindings::placeResult(size_t index, const int64_t *sizes) {
  MEMPLAN_TRY(checkIndex(index, results, "result"));
  Binding &binding = results[index];
  const Value &value = *binding.value;
  std::span stated(sizes, value.shape.size());
  MEMPLAN_TRY(
      assign(binding.bytes, getCheckedBytes(value, binding.label, stated)));
  if (binding.given)
    MEMPLAN_TRY(checkRoom(binding, *binding.given, binding.bytes));
  if (!binding.given || binding.staged)
    MEMPLAN_TRY(reserveStandIn(binding, binding.bytes));
  std::ranges::copy(stated, binding.sizes.begin());
  binding.ready = true;
  return static_cast<void *>(binding.getStorage()->getAddress());
}

Status Bindings::endHostCode() const {
  for (const Binding &result : results)
    if (!result.ready && result.value->aliasedArgument < 0)
      return fail(kinds::kBadArtifact, "the model gave no ", result.label);
  return {};
}

Status Bindings::stage(const Buffer &to, const Buffer &from, int64_t bytes) {
  MEMPLAN_TRY(queue.copy(to, from, bytes));
  stagedBytes += bytes;
  return {};
}

Status Bindings::stageIn() {
  for (const Binding &argument : arguments)
    if (argument.staged)
      MEMPLAN_TRY(stage(*argument.standIn, *argument.given, argument.bytes));
  return {};
}

Status Bindings::stageOut() {
  for (const Binding &argument : arguments)
    if (argument.staged && (argument.value->written || argument.value->donated))
      MEMPLAN_TRY(stage(*argument.given, *argument.standIn, argument.bytes));
  for (const Binding &result : results)
    if (result.staged)
      MEMPLAN_TRY(stage(*result.given, *result.standIn, result.bytes));
  return {};
}

Result<const Binding *> Bindings::getResult(size_t index) const {
  MEMPLAN_TRY(checkIndex(index, results, "result"));
  int64_t alias = results[index].value->aliasedArgument;
  const Binding &binding = alias >= 0 ? arguments[alias] : results[index];
  if (changed || !binding.ready)
    return fail(kinds::kBadUsage, results[index].label,
                " is not there: the context has not run with these bindings");
  return &binding;
}

Result<BufferRef> Bindings::takeResult(size_t index) {
  MEMPLAN_TRY(checkIndex(index, results, "result"));
  Binding &binding = results[index];
  if (!binding.ready || binding.given)
    return fail(kinds::kBadUsage, binding.label,
                " is not in storage that the context supplied");
  binding.ready = false;
  return std::exchange(binding.standIn, nullptr);
}
