//===- ArtifactTest.cpp - The container, and the choice of cubin ----------===//

#include "TestModels.h"

#include "Runtime/Checksum.h"
#include "Runtime/DeviceCode.h"

#include <cstring>

using namespace memplan;
using namespace memplan::runtime;
using namespace memplan::runtime::test;

static constexpr size_t kHeaderSize = 32;

/// Makes the header agree with fields that were changed.
static void reseal(std::string &bytes) {
  uint64_t words[] = {bytes.size() - kHeaderSize,
                      computeChecksum(bytes.substr(kHeaderSize))};
  std::memcpy(&bytes[16], words, sizeof words);
}

static Artifact makeFullArtifact() {
  Artifact artifact = makeBusyModel(false).artifact;
  artifact.entries[0].arguments[0].donated = true;
  artifact.entries[0].results[0].aliasedArgument = 0;
  artifact.workspace.base = 75;
  artifact.weightsFile = {"model.weights", 12, 34};
  artifact.modules[0].bitcode = std::string("bitcode");
  artifact.modules[0].ptx = std::string("ptx");
  artifact.modules[0].cubins = {{"sm_80", std::string("cubin")}};
  artifact.kernels[0].sharedRanges = {{"tile", 16, 32}};
  return artifact;
}

TEST(Artifact, KeepsItsFields) {
  std::string bytes = writeArtifact(makeFullArtifact());
  Artifact read = take(readArtifact(bytes));
  EXPECT_EQ(writeArtifact(read), bytes);
  EXPECT_EQ(describeType(read.entries[0].arguments[0]), "f32[?<=8]");
  EXPECT_TRUE(read.entries[0].arguments[0].donated);
  EXPECT_TRUE(read.entries[0].arguments[1].scalar);
  EXPECT_EQ(read.entries[0].results[0].aliasedArgument, 0);
  EXPECT_EQ(read.workspace.base, 75);
  EXPECT_EQ(read.weightsFile->checksum, 34U);
  EXPECT_EQ(read.modules[0].cubins[0].image.get(), "cubin");
  EXPECT_TRUE(read.modules[0].isWritten);
  EXPECT_EQ(read.kernels[0].sharedRanges[0].bytes, 32);
  EXPECT_FALSE(read.replayable);
  EXPECT_EQ((read.weights.get().data() - bytes.data()) % 256, 0);
}

TEST(Artifact, RefusesEveryChangedByteAndEveryTruncation) {
  const std::string bytes = writeArtifact(makeFullArtifact());
  for (size_t index = 0; index < bytes.size(); ++index) {
    std::string changed = bytes;
    changed[index] ^= 1 << index % 8;
    ASSERT_EQ(readArtifact(changed).status().getKind(), "bad-artifact")
        << index;
    ASSERT_FALSE(readArtifact(bytes.substr(0, index)).ok()) << index;
  }
}

TEST(Artifact, RefusesANewerVersion) {
  std::string bytes = writeArtifact({});
  bytes[8] = 99;
  EXPECT_EQ(readArtifact(bytes).status().getMessage(),
            "[bad-artifact] the model has format version 99, and this runtime "
            "reads up to version 2; use a newer runtime");
}

TEST(Artifact, DoesNotTrustLengthsUnderAGoodChecksum) {
  const std::string bytes = writeArtifact(makeFullArtifact());
  for (size_t size = kHeaderSize; size < bytes.size(); size += 7) {
    std::string cut = bytes.substr(0, size);
    reseal(cut);
    ASSERT_FALSE(readArtifact(cut).ok()) << size;
  }
  std::string endless = bytes;
  std::memset(&endless[kHeaderSize], 0xff, 8);
  reseal(endless);
  EXPECT_FAILURE(readArtifact(endless).status(), "fields do not fill");
}

TEST(Artifact, RefusesFieldsThatMakeNoSense) {
  const std::pair<void (*)(Artifact &), const char *> cases[] = {
      {[](Artifact &a) { a.workspace.alignment = 0; }, "workspace"},
      {[](Artifact &a) { a.staging.bytes = -1; }, "host pool"},
      {[](Artifact &a) { a.kernels[1].module = 1; }, "kernel 'scale'"},
      {[](Artifact &a) { a.entries[0].results[0].aliasedArgument = 1; },
       "result"},
      {[](Artifact &a) { a.entries[0].arguments[1].elementBytes = 17; },
       "argument 's'"},
      {[](Artifact &a) { a.entries[0].arguments[0].shape[0].size = INT64_MAX; },
       "argument"},
      {[](Artifact &a) { a.weightsFile->name = "../other"; }, "weights file"}};
  for (auto [damage, text] : cases) {
    Artifact artifact = makeFullArtifact();
    damage(artifact);
    EXPECT_FAILURE(readArtifact(writeArtifact(artifact)).status(), text);
  }
}

TEST(Artifact, SelectsTheNewestCubinThatRuns) {
  DeviceModule module{.cubins = {{"sm_80"}, {"sm_86"}, {"sm_100a"}, {"bad"}}};
  auto select = [&](int major, int minor) -> std::string {
    const Cubin *cubin = core::selectCubin(module, major, minor);
    return cubin ? cubin->chip : "none";
  };
  EXPECT_EQ(select(8, 0), "sm_80");
  EXPECT_EQ(select(8, 9), "sm_86");
  EXPECT_EQ(select(9, 0), "none");
  EXPECT_EQ(select(10, 0), "sm_100a");
  EXPECT_EQ(select(10, 3), "none");
}
