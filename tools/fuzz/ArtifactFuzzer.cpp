//===- ArtifactFuzzer.cpp - Fuzzes the reader of compiled models ----------===//
//
// The input is taken as a whole container, and then as the fields of one whose
// header is right, since a fuzzer would seldom get past the checksum.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Checksum.h"
#include "Runtime/Shape.h"

#include <cstdlib>

using namespace memplan::runtime;

static void readAndCheck(std::string_view container) {
  Result<Artifact> artifact = readArtifact(container);
  if (!artifact.ok())
    return;
  for (const Value &value : artifact->entries.front().arguments)
    if (describeType(value).size() < value.elementType.size() ||
        (hasStaticShape(value) && !getMaxBytes(value)))
      std::abort();

  // What is accepted survives a round trip.
  std::string written = writeArtifact(*artifact);
  Result<Artifact> again = readArtifact(written);
  if (!again.ok() || writeArtifact(*again) != written)
    std::abort();
}

/// `fields` under a right header.
static std::string seal(std::string_view fields) {
  uint64_t words[] = {kArtifactVersion, fields.size(), computeChecksum(fields)};
  return std::string("MEMPLAN\0", 8)
      .append(reinterpret_cast<const char *>(words), sizeof words)
      .append(fields);
}

/// The fields of a container that has one of everything.
static std::string getExampleFields() {
  Value value{"x", "f32", 4, {{kDynamic, 8}, {2}}};
  std::string container =
      writeArtifact({.entries = {{"main", {value}, {value}}},
                     .target = "sm_80",
                     .weightsFile = WeightsFile{"w", 1},
                     .modules = {{.cubins = {{"sm_80", std::string("c")}},
                                  .constants = {{"taps"}}}},
                     .kernels = {{"k", 0, 4, {{"tile", 0, 4}}}},
                     .assertions = {"a"}});
  return container.substr(seal("").size());
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  std::string_view input(reinterpret_cast<const char *>(data), size);
  readAndCheck(input);
  readAndCheck(seal(input));

  // As changes to a good container, even the first inputs reach every field.
  static const std::string example = getExampleFields();
  std::string changed = example;
  for (size_t index = 0; index + 3 <= size && index < 24; index += 3)
    changed[(data[index] | data[index + 1] << 8) % changed.size()] =
        input[index + 2];
  readAndCheck(seal(changed));
  return 0;
}
