//===- Chips.cpp - The limits of CUDA chips, and occupancy ----------------===//

#include "memplan/Target.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace memplan;
using llvm::alignTo;

static constexpr Chip kChips[] = {
    // name, capability, PTX, shared per SM and per block, threads, blocks
    {"sm_80", 80, 80, 164 << 10, 163 << 10, 2048, 32},
    {"sm_86", 86, 80, 100 << 10, 99 << 10, 1536, 16},
    {"sm_89", 89, 80, 100 << 10, 99 << 10, 1536, 24},
    {"sm_90", 90, 83, 228 << 10, 227 << 10, 2048, 32},
    {"sm_90a", 90, 83, 228 << 10, 227 << 10, 2048, 32},
    {"sm_100", 100, 87, 228 << 10, 227 << 10, 2048, 32},
    {"sm_120", 120, 87, 100 << 10, 99 << 10, 1536, 24},
};

llvm::ArrayRef<Chip> memplan::getChips() { return kChips; }

const Chip *memplan::findChip(llvm::StringRef name) {
  for (const Chip &chip : kChips)
    if (chip.name == name)
      return &chip;
  return nullptr;
}

/// A multiprocessor's registers lie in four banks, and a warp takes all of its
/// own from one, in multiples of 256.
static int64_t countWarpsByRegisters(const Chip &chip, int64_t perThread) {
  constexpr int64_t kBanks = 4, kRegisterUnit = 256;
  if (perThread <= 0)
    return kMaxBytes;
  if (perThread > chip.registersPerThread)
    return 0;
  int64_t perWarp = alignTo(perThread * chip.warpSize, kRegisterUnit);
  return chip.registersPerSM / kBanks / perWarp * kBanks;
}

static int64_t countBlocksByShared(const Chip &chip, int64_t bytes) {
  if (bytes < 0 || bytes > chip.sharedPerBlock)
    return 0;
  return chip.sharedPerSM /
         alignTo(bytes + chip.sharedReservedPerBlock, chip.sharedUnit);
}

Occupancy memplan::getOccupancy(const Chip &chip, const BlockUsage &block) {
  if (block.threads < 1 || block.threads > chip.threadsPerBlock)
    return {.limitedBy = "threads"};
  int64_t warps = llvm::divideCeil(block.threads, chip.warpSize);
  int64_t warpsPerSM = chip.threadsPerSM / chip.warpSize;
  std::pair<int64_t, llvm::StringRef> limits[] = {
      {warpsPerSM / warps, "threads"},
      {chip.blocksPerSM, "blocks"},
      {countWarpsByRegisters(chip, block.registersPerThread) / warps,
       "registers"},
      {countBlocksByShared(chip, block.sharedBytes), "shared memory"}};
  auto [blocks, limitedBy] = *llvm::min_element(limits, llvm::less_first());
  return {blocks, static_cast<double>(blocks * warps) / warpsPerSM, limitedBy};
}
