//===- TargetTest.cpp - Chips, occupancy and JSON targets -----------------===//

#include "memplan/Target.h"

#include <gmock/gmock.h>

#if __has_include(<cuda_occupancy.h>)
#include <cuda_occupancy.h>
#endif

using namespace memplan;
using testing::HasSubstr;

#if __has_include(<cuda_occupancy.h>)
static int64_t countBlocksByToolkit(const Chip &chip, const BlockUsage &block) {
  cudaOccDeviceProp device;
  device.computeMajor = chip.computeCapability / 10;
  device.computeMinor = chip.computeCapability % 10;
  device.maxThreadsPerBlock = chip.threadsPerBlock;
  device.maxThreadsPerMultiprocessor = chip.threadsPerSM;
  device.regsPerBlock = device.regsPerMultiprocessor = chip.registersPerSM;
  device.warpSize = chip.warpSize;
  device.sharedMemPerBlock = chip.sharedWithoutOptIn;
  device.sharedMemPerMultiprocessor = chip.sharedPerSM;
  device.sharedMemPerBlockOptin = chip.sharedPerBlock;
  device.reservedSharedMemPerBlock = chip.sharedReservedPerBlock;
  device.numSms = 1;
  cudaOccFuncAttributes kernel;
  kernel.maxThreadsPerBlock = chip.threadsPerBlock;
  kernel.numRegs = block.registersPerThread;
  kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  kernel.maxDynamicSharedSizeBytes = chip.sharedPerBlock;
  cudaOccDeviceState state;
  cudaOccResult result{};
  EXPECT_EQ(cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &kernel,
                                                    &state, block.threads,
                                                    block.sharedBytes),
            CUDA_OCC_SUCCESS);
  return result.activeBlocksPerMultiprocessor;
}

TEST(Occupancy, MatchesTheToolkit) {
  for (const Chip &chip : getChips())
    for (int64_t threads : {1, 32, 33, 96, 128, 256, 416, 768, 1024, 1025})
      for (int64_t registers : {0, 16, 33, 40, 64, 65, 96, 168, 255})
        for (int64_t shared = 0; shared <= chip.sharedPerBlock;
             shared += 1 + shared / 8) {
          BlockUsage block{threads, shared, registers};
          ASSERT_EQ(getOccupancy(chip, block).blocks,
                    countBlocksByToolkit(chip, block))
              << chip.name.str() << ": " << threads << " threads, " << registers
              << " registers, " << shared << " bytes";
        }
}
#else
TEST(Occupancy, MatchesTheToolkit) { GTEST_SKIP() << "no cuda_occupancy.h"; }
#endif

TEST(Occupancy, NamesItsLimit) {
  const Chip &chip = *findChip("sm_80");
  Occupancy occupancy = getOccupancy(chip, {256, 40 << 10, 32});
  EXPECT_EQ(occupancy.blocks, 4);
  EXPECT_EQ(occupancy.fraction, 0.5);
  EXPECT_EQ(occupancy.limitedBy, "shared memory");
  EXPECT_EQ(getOccupancy(chip, {256, 0, 128}).limitedBy, "registers");
  EXPECT_EQ(getOccupancy(chip, {32, 166912}).blocks, 1);
  EXPECT_EQ(getOccupancy(chip, {32, 166913}).blocks, 0);
}

TEST(Target, GivesNoGlobalPoolACapacity) {
  for (const Chip &chip : getChips())
    EXPECT_FALSE(cantFail(loadTarget(chip.name)).pools[0].rules.capacity);
  EXPECT_EQ(cantFail(loadTarget("cpu")).pools[0].rules, PoolRules());
}

TEST(Target, ReplacesOnlyTheSpacesThatAFileDescribes) {
  Target target = cantFail(parseTarget(R"({"chip": "sm_90", "pools": [
      {"name": "small", "space": 3, "capacity": "8KiB", "granule": 32,
       "format": {"bits": 8, "unit": 32, "last_byte": true}}]})"));
  EXPECT_EQ(target.chip, findChip("sm_90"));
  ASSERT_EQ(target.pools.size(), 3U);
  EXPECT_EQ(target.pools.back().name, "small");
  EXPECT_EQ(target.pools.back().rules,
            (PoolRules{{8160, 0, 32, true}, 32, 0, 8192}));
}

static std::string refusalOf(const std::string &json) {
  return toString(parseTarget(json).takeError());
}

TEST(Target, SaysWhatIsWrongWithAPool) {
  std::pair<const char *, const char *> cases[] = {
      {R"("capacty": 1)", "pools[0] has an unknown key 'capacty'"},
      {R"("capacity": -1)", "[invalid-size] pool 'p' has a negative capacity"},
      {R"("capacity": 1.5)", "must be a whole number"},
      {R"("capacity": 1e30)", "[arithmetic-overflow] 'capacity'"},
      {R"("base": "8EiB")", "[arithmetic-overflow] 'base'"},
      {R"("granule": 0)", "[invalid-alignment] pool 'p' has a granule of 0"},
      {R"("format": {})", "or 'max' must be given"},
      {R"("format": 32)", "must be an object"},
      {R"("format": {"bits": 65})", "[invalid-size] 'bits'"},
      {R"("format": {"bits": 8, "unit": 0})", "[invalid-alignment] 'unit'"},
      {R"("space": 1}, {"name": "p")", "two pools are named 'p'"}};
  for (auto [field, message] : cases)
    EXPECT_THAT(
        refusalOf(R"({"pools": [{"name": "p", )" + std::string(field) + "}]}"),
        HasSubstr(message));
}

TEST(Target, RefusesWhatIsNotATarget) {
  EXPECT_THAT(refusalOf("[]"), HasSubstr("the target must be an object"));
  EXPECT_THAT(refusalOf("{}"), HasSubstr("'pools' of the target"));
  EXPECT_THAT(refusalOf(std::string(100000, '[')), HasSubstr("nests deeper"));
  EXPECT_THAT(toString(loadTarget("sm_70").takeError()),
              HasSubstr("unknown target 'sm_70'; expected cpu, sm_80"));
  EXPECT_THAT(toString(loadTarget("missing.json").takeError()),
              HasSubstr("(in 'missing.json')"));
}
