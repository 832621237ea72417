//===- Target.h - Chips and accelerators, as data ---------------*- C++ -*-===//

#ifndef MEMPLAN_TARGET_H
#define MEMPLAN_TARGET_H

#include "memplan/Range/Range.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <array>
#include <map>
#include <vector>

namespace memplan {

/// The limits of one CUDA chip.
struct Chip {
  /// As ptxas spells it: `sm_90`.
  llvm::StringRef name;
  /// 90 for sm_90.
  int computeCapability;
  /// The PTX version to emit: 80 for 8.0.
  int ptxVersion;

  int64_t sharedPerSM;
  /// The most shared memory that a block can have, after opting in.
  int64_t sharedPerBlock;
  int64_t threadsPerSM;
  int64_t blocksPerSM;

  int64_t sharedWithoutOptIn = 48 << 10;
  /// What the system adds to every block's shared memory.
  int64_t sharedReservedPerBlock = 1024;
  /// Shared memory is given to a block in multiples of this.
  int64_t sharedUnit = 128;
  int64_t constantBytes = 64 << 10;

  int64_t warpSize = 32;
  int64_t threadsPerBlock = 1024;
  int64_t registersPerSM = 65536;
  int64_t registersPerThread = 255;

  /// The largest launch in x, y and z.
  std::array<int64_t, 3> maxGrid = {0x7fffffff, 65535, 65535};
  std::array<int64_t, 3> maxBlock = {1024, 1024, 64};

  bool hasTensorMaps() const { return computeCapability >= 90; }
  /// Whether newer chips run its code too.
  bool isPortable() const { return !name.ends_with("a"); }
  /// Whether it has `wgmma`, which four warps run together.
  bool hasWarpgroups() const { return name == "sm_90a"; }
};

/// Every chip that code can be generated for, oldest first.
llvm::ArrayRef<Chip> getChips();

/// Null if there is no such chip.
const Chip *findChip(llvm::StringRef name);

/// What one block of a kernel takes.
struct BlockUsage {
  int64_t threads = 0;
  int64_t sharedBytes = 0;
  /// Zero where it is not known yet: registers then limit nothing.
  int64_t registersPerThread = 0;
};

/// How full a kernel keeps one multiprocessor.
struct Occupancy {
  /// Zero if the block cannot be launched at all.
  int64_t blocks = 0;
  /// The share of the multiprocessor's warps that those blocks have.
  double fraction = 0;
  /// What keeps one more block out: `threads`, `blocks`, `registers` or
  /// `shared memory`.
  llvm::StringRef limitedBy;
};

Occupancy getOccupancy(const Chip &chip, const BlockUsage &block);

/// One memory of a target. It is local if its rules have a capacity.
struct PoolDescription {
  std::string name;
  /// The memref memory space; zero is the default one.
  int64_t space = 0;
  PoolRules rules;
  /// Whether ops may read and write it, where that is not so of all.
  bool isCompute = false;
  /// Of accessing a byte, beside other pools'.
  std::optional<int64_t> cost;
  /// By the name of an op, the numbers of its operands that must lie here.
  std::map<std::string, std::vector<int64_t>> operands;
};

/// What moves data to and from the pools that ops use. Limits are in bytes.
struct DmaEngine {
  int64_t bytesPerCycle = 8, latency = 0;
  int64_t maxBytes = kMaxBytes, maxRank = kMaxBytes, maxStride = kMaxBytes;
  int64_t alignment = 1;
};

/// What a program is planned for.
struct Target {
  std::string name;
  std::vector<PoolDescription> pools;
  /// The chip that runs its kernels. Null if it has no CUDA kernels.
  const Chip *chip = nullptr;
  std::optional<DmaEngine> dma;
  /// Tiles in the compute pools have sizes that are multiples of this.
  int64_t tileMultiple = 1;

  bool hasComputePools() const;
};

/// Finds `cpu` or a chip by name, or reads a file whose name ends in `.json`.
llvm::Expected<Target> loadTarget(llvm::StringRef nameOrPath);

/// Reads a target from JSON text, in the format of docs/targets.md.
llvm::Expected<Target> parseTarget(llvm::StringRef json);

} // namespace memplan

#endif // MEMPLAN_TARGET_H
