//===- Program.h - What the simulated driver runs ---------------*- C++ -*-===//
//
// The border between the simulator's halves. The driver needs no LLVM, and
// knows kernels only through these interfaces, so a test can supply its own.
//
//===----------------------------------------------------------------------===//

#ifndef MEMPLAN_SIMULATOR_PROGRAM_H
#define MEMPLAN_SIMULATOR_PROGRAM_H

#include "Simulator/Simulator.h"

#include <array>
#include <functional>
#include <memory>
#include <span>
#include <sstream>
#include <utility>
#include <vector>

namespace memplan::sim {

namespace cu = runtime::cu;

/// Device addresses are host addresses.
using Address = uint64_t;
using Dim3 = std::array<uint32_t, 3>;

inline Address toAddress(const void *pointer) {
  return reinterpret_cast<Address>(pointer);
}
inline char *toPointer(Address address) {
  return reinterpret_cast<char *>(address);
}

template <typename... Parts>
std::string concat(const Parts &...parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

struct Span {
  Address begin = 0;
  uint64_t bytes = 0;

  Address end() const { return begin + bytes; }
  bool contains(Span other) const {
    return other.bytes <= bytes && other.begin - begin <= bytes - other.bytes;
  }
  bool overlaps(Span other) const {
    return bytes && other.bytes && begin < other.end() && other.begin < end();
  }
};

struct Fault {
  cu::Result result;
  std::string message;
};
using MaybeFault = std::optional<Fault>;

/// Bytes that a launch or a copy may touch.
struct Buffer {
  Span span;
  bool writable = false;
  std::string name;
  /// The kernel parameter that points at it, if one does.
  int64_t parameter = -1;
  /// Nobody described the bytes, so this is all that they could be.
  bool isWholeAllocation = false;
};

/// For a message. A name of several words, such as "argument 0", is a phrase.
inline std::string quoteBuffer(const std::string &name) {
  return name.find(' ') == std::string::npos ? "buffer '" + name + "'" : name;
}

struct Launch {
  Dim3 grid;
  Dim3 block;
  uint32_t dynamicSharedBytes = 0;
  /// Laid out as the kernel's signature says.
  std::vector<char> parameters;
  std::vector<Buffer> buffers;

  uint32_t getBlockSize() const { return block[0] * block[1] * block[2]; }
};

/// A pitched image with one channel and unnormalised coordinates.
struct Texture {
  Span span;
  uint64_t width, height, pitchBytes;
  bool isHalf, isLinear;
  /// Outside the image, a sample is zero instead of the nearest element.
  std::array<bool, 2> hasBorder;
};

/// What the simulator keeps in the 128 opaque bytes of a tensor map.
struct TensorMap {
  static constexpr uint32_t kMagic = 0x70616d74;

  uint32_t magic;
  uint8_t rank, elementBytes;
  /// 0, 32, 64 or 128.
  uint8_t swizzleBytes;
  bool fillsNaN;
  Address address;
  /// Innermost first. Strides are in bytes.
  std::array<uint64_t, 5> sizes, strides;
  std::array<uint16_t, 5> box;
};

/// What a running kernel may ask of the device.
class DeviceView {
public:
  virtual ~DeviceView() = default;
  /// The memory around `address` that the device can reach; empty if none.
  virtual Span findAllocation(Address address) const = 0;
  virtual const Texture *findTexture(uint64_t handle) const = 0;
};

struct Parameter {
  uint32_t offset = 0;
  uint32_t bytes = 0;
  bool isPointer = false;
};

struct Signature {
  std::vector<Parameter> parameters;
  uint32_t staticSharedBytes = 0;
  /// From the kernel's launch bounds.
  uint32_t maxThreads = 1024;
  std::optional<Dim3> requiredBlock;
};

class Kernel {
public:
  virtual ~Kernel() = default;
  virtual const Signature &getSignature() const = 0;
  /// Runs every block, and adds to `counters`.
  virtual MaybeFault run(const Launch &launch,
                         std::span<const runtime::SharedRange> sharedBuffers,
                         const DeviceView &device, Counters &counters) = 0;
};

/// A loaded module. The driver makes one call at a time.
class Program {
public:
  virtual ~Program() = default;
  /// The kernel lives as long as the program. Null if it has none of that name;
  /// an error if it has one that cannot be simulated.
  virtual runtime::Result<Kernel *> getKernel(const std::string &name) = 0;
  /// The storage of its global and constant variables.
  virtual const std::map<std::string, Span> &getVariables() const = 0;
};

using ProgramLoader = std::function<runtime::Result<std::unique_ptr<Program>>(
    std::string_view image)>;

/// A table for the device, which from here on loads images with `loader`.
const runtime::Driver &getDriver(ProgramLoader loader);

} // namespace memplan::sim

#endif // MEMPLAN_SIMULATOR_PROGRAM_H
