//===- Print.cpp - Prints a buffer, for MLIR's printMemref calls ----------===//

#include "Runtime/Print.h"

#include "Runtime/Errors.h"

#include <cinttypes>
#include <cstdio>
#include <cstring>
#include <span>
#include <vector>

using namespace memplan::runtime;

template <typename Number>
static Number readAs(const char *bytes) {
  Number number;
  std::memcpy(&number, bytes, sizeof number);
  return number;
}

static void printElements(const MemPlanPrintSpec &spec, const char *first,
                          int64_t dim) {
  if (dim == spec.rank) {
    bool isWide = spec.elementBytes == 8;
    if (spec.isFloat)
      std::printf("%g", isWide ? readAs<double>(first) : readAs<float>(first));
    else
      std::printf("%" PRId64,
                  isWide ? readAs<int64_t>(first) : readAs<int32_t>(first));
    return;
  }
  std::printf("[");
  for (int64_t index = 0; index < spec.sizes[dim]; ++index) {
    if (index > 0)
      std::printf(dim + 1 == spec.rank ? ", %*s" : ", \n%*s",
                  static_cast<int>(dim + 1), "");
    printElements(spec, first + index * spec.strides[dim] * spec.elementBytes,
                  dim + 1);
  }
  std::printf("]");
}

static void printList(const char *name, std::span<const int64_t> numbers) {
  std::printf(" %s = [", name);
  for (const int64_t &number : numbers)
    std::printf("%s%" PRId64, &number == numbers.data() ? "" : ", ", number);
  std::printf("]");
}

Status core::printBuffer(const MemPlanPrintSpec &spec,
                         const DeviceReader &read) {
  int64_t lowest = 0, highest = 0;
  bool isEmpty = false;
  for (int64_t dim = 0; dim < spec.rank; ++dim) {
    int64_t reach = (spec.sizes[dim] - 1) * spec.strides[dim];
    (reach < 0 ? lowest : highest) += reach * spec.elementBytes;
    isEmpty |= spec.sizes[dim] == 0;
  }
  std::vector<char> bytes(isEmpty ? 0 : highest - lowest + spec.elementBytes);
  MEMPLAN_TRY(read(bytes.data(),
                   static_cast<const char *>(spec.address) + lowest,
                   std::ssize(bytes)));

  std::printf("Unranked Memref base@ = %p rank = %" PRId64 " offset = 0",
              spec.address, spec.rank);
  printList("sizes", std::span(spec.sizes, spec.rank));
  printList("strides", std::span(spec.strides, spec.rank));
  std::printf(" data = \n%s", spec.rank == 0 || isEmpty ? "[" : "");
  if (!isEmpty)
    printElements(spec, bytes.data() - lowest, 0);
  std::printf("%s\n", spec.rank == 0 || isEmpty ? "]" : "");
  std::fflush(stdout);
  return {};
}
