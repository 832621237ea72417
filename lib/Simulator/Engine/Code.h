//===- Code.h - The contract between a kernel and the engine ----*- C++ -*-===//
//
// A compiled kernel is a host function that runs one thread. It does its own
// arithmetic, loads and stores. Before each `Site` it checks the site's window
// and appends a `Record` to a trace; for anything else that a GPU does, it asks
// the engine for a `Service`.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_SIMULATOR_ENGINE_CODE_H
#define MEMPLAN_SIMULATOR_ENGINE_CODE_H

#include "Simulator/Program.h"

namespace memplan::sim {

inline constexpr unsigned kWarpSize = 32;
/// A shared address is an offset into the block's memory, of which the system
/// keeps this much, as on a GPU. Any address below the limit is a shared one.
inline constexpr Address kSharedBegin = 1024, kSharedLimit = 1 << 18;

enum class Space : uint8_t { Generic, Global, Shared, Constant, Local };
enum class AccessKind : uint8_t { Read, Write, Atomic };

/// One load or store, relative to its site's address.
struct Access {
  int64_t offset = 0;
  uint32_t bytes = 0;
  uint32_t alignment = 1;
  AccessKind kind = AccessKind::Read;
  /// If not zero, it stores a value that is the same in every thread. Stores
  /// with one number store one value, so their order does not matter.
  uint8_t uniformValue = 0;

  /// The width of the instructions that the back end splits it into.
  uint32_t getWidth() const { return std::min({bytes, alignment, 16U}); }
};

/// The object that a site's pointer was derived from.
struct Origin {
  enum Kind : uint8_t { Unknown, Parameter, Variable, DynamicShared, Stack };

  Kind kind = Unknown;
  Space space = Space::Generic;
  unsigned parameter = 0;
  /// Of a variable; only the size, of a stack array.
  Span span;
  std::string name;
};

/// Accesses of one basic block at constant distances from each other. They are
/// checked and traced as one, which makes an unrolled tile cheap.
struct Site {
  Origin origin;
  std::vector<Access> accesses;
  /// From the site's address to the end of its last access.
  uint64_t bytes = 0;
  /// It reads with ld.global.nc.
  bool isNonCoherent = false;
  /// Its pointer is chosen at run time, so it may reach several shared buffers.
  bool isSelected = false;
  /// " at file:line", where the bitcode says.
  std::string location;

  bool writes() const;
};

/// A site's address is in bounds when `address - begin < limit`, unsigned.
struct Window {
  Address begin;
  uint64_t limit;
};

/// Values of `Record::site` that are not sites. The first four hold an offset
/// and a size in the two halves of `address`, the others a synchronising
/// object.
enum Event : uint16_t {
  kBulkRead = 0xfff0,
  kBulkWrite,
  kCopyBegins,
  kCopyEnds,
  kRelease,
  kAcquire,
};
inline constexpr unsigned kMaxSites = kBulkRead;

/// One thread's visit to a site.
struct Record {
  Address address;
  uint16_t thread;
  uint16_t site;
  /// A hash of the trip counts of the enclosing loops. Lanes that reach a site
  /// at the same moment would run it together, and so make one request.
  uint32_t moment;
};

enum class Opcode : uint8_t {
  // These wait for the block.
  Barrier,
  // This waits for as many threads as it says.
  NamedBarrier,
  // These wait for lanes of the warp.
  WarpSync,
  Shuffle,
  Vote,
  Reduce,
  Match,
  Elect,
  LoadMatrix,
  StoreMatrix,
  MultiplyMatrices,
  WarpgroupProduct,
  WarpgroupFence,
  WarpgroupCommit,
  WarpgroupWait,
  // This waits for a phase of an mbarrier.
  MBarrierWait,
  // These finish at once.
  ArriveAtBarrier,
  MBarrierInit,
  MBarrierArrive,
  MBarrierExpect,
  Copy,
  CommitCopies,
  WaitCopies,
  TensorLoad,
  TensorStore,
  ProxyFence,
  Sample,
  Print,
  Assert,
  Trap,
};

inline bool isForWarpgroup(Opcode opcode) {
  return Opcode::WarpgroupProduct <= opcode && opcode <= Opcode::WarpgroupWait;
}
inline bool mayWait(Opcode opcode) { return opcode <= Opcode::MBarrierWait; }

/// Which of an opcode's forms an instruction has.
enum class Variant : uint8_t {
  None,
  // Shuffles.
  Up,
  Down,
  Butterfly,
  Index,
  // Votes and reductions.
  And,
  Or,
  Xor,
  Uniform,
  Ballot,
  Count,
  Add,
  Min,
  Max,
  UMin,
  UMax,
  // Matrices. The last four name the inputs, and accumulate in f32 unless said.
  Transposed,
  F16,
  F16InF16,
  BF16,
  TF32,
  // Mbarriers. A test may fail; a blocking wait is a loop until it passes.
  Expecting,
  TestState,
  TestParity,
  BlockOnParity,
  // Copies and samples.
  Partial,
  Bulk,
  All,
  IntegerCoordinates,
};

/// One instruction that the engine carries out. Its operands, in the order of
/// its NVVM intrinsic, are passed in slots, and its results overwrite them.
struct Service {
  Opcode opcode;
  Variant variant = Variant::None;
  /// A rank, a number of matrices or of bytes, or a product's depth. For a
  /// warpgroup's product, its columns.
  unsigned count = 0;
  /// The sites of its pointer operands, in order.
  std::vector<uint16_t> sites;
  std::string name;
  /// Whether a warpgroup's left factor is in registers.
  bool holdsLeft = false;
};
/// The widest wgmma has 128 sums, and up to 10 other operands.
inline constexpr unsigned kSlots = 138;

struct Trace {
  Record *cursor;
  /// A kernel flushes the trace when it starts a loop's trip beyond this.
  Record *limit;
};

/// What a kernel sees. It reads its coordinates once, as it starts.
struct Frame {
  Dim3 threadId, blockId, blockSize, gridSize;
  uint32_t thread;
  uint32_t dynamicSharedBytes;
  const char *parameters;
  char *shared;
  const Window *windows;
  Trace sharedTrace, globalTrace;

  /// Where one of these returns null or false, the kernel must return.
  bool (*serve)(Frame *, uint32_t service, uint32_t moment, uint64_t *slots);
  /// Checks and traces a site of unknown origin; gives its host address.
  char *(*resolve)(Frame *, uint32_t site, uint32_t moment, Address address);
  bool (*flush)(Frame *);
  /// A site's check failed. An address in a stack array is an offset.
  void (*reject)(Frame *, uint32_t site, Address address);
};

using Entry = void (*)(Frame *);

/// What the engine knows of a kernel's code.
struct Code {
  std::vector<Site> sites;
  std::vector<Service> services;
  Address dynamicSharedBegin = kSharedBegin;
  /// At least what a thread's frame takes on the host.
  uint64_t stackBytes = 0;
};

} // namespace memplan::sim

#endif // MEMPLAN_SIMULATOR_ENGINE_CODE_H
