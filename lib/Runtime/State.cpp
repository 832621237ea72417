//===- State.cpp - A context's mutable globals ----------------------------===//

#include "Runtime/State.h"

#include "Runtime/Shape.h"

#include <algorithm>

using namespace memplan::runtime;
using namespace memplan::runtime::core;

Status State::reset() {
  if (artifact.stateBytes == 0)
    return {};
  if (!storage)
    MEMPLAN_TRY(assign(
        storage, queue.allocate(Memory::Device,
                                {artifact.stateBytes, artifact.dataAlignment},
                                "the mutable globals")));
  std::string_view initial = artifact.state.get();
  return queue.fenced([&] {
    MEMPLAN_TRY(queue.fill(storage->getAddress() + initial.size(), 0, 1,
                           artifact.stateBytes - std::ssize(initial)));
    return queue.upload(getAddress(), initial.data(), std::ssize(initial));
  });
}

Result<char *> State::locate(std::string_view name, int64_t bytes) const {
  auto found = std::ranges::find(
      artifact.variables, name,
      [](const Variable &it) -> std::string_view { return it.value.name; });
  if (!name.empty() && found == artifact.variables.end())
    return fail(kinds::kBadUsage, "the model has no variable '", name, "'");
  int64_t own = name.empty() ? artifact.stateBytes : *getMaxBytes(found->value);
  if (bytes != own)
    return fail(kinds::kShapeMismatch,
                name.empty() ? "the state" : concat("'", name, "'"), " has ",
                own, " bytes, not ", bytes);
  return static_cast<char *>(getAddress()) + (name.empty() ? 0 : found->offset);
}

Status State::read(std::string_view name, void *host, int64_t bytes) {
  char *from = nullptr;
  MEMPLAN_TRY(assign(from, locate(name, bytes)));
  MEMPLAN_TRY(queue.fenced([&] { return queue.download(host, from, bytes); }));
  return queue.drain();
}

Status State::write(std::string_view name, const void *host, int64_t bytes) {
  char *to = nullptr;
  MEMPLAN_TRY(assign(to, locate(name, bytes)));
  MEMPLAN_TRY(queue.fenced([&] { return queue.upload(to, host, bytes); }));
  return queue.drain();
}
