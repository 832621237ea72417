//===- Print.cpp - printf and assert in a kernel --------------------------===//

#include "Simulator/Engine/Services.h"

#include <cstdio>
#include <cstring>

using namespace memplan;
using namespace memplan::sim;

static std::string readString(Address address, const Memory &memory) {
  Span allocation = memory.device.findAllocation(address);
  if (!allocation.bytes)
    return "(null)";
  const char *text = toPointer(address);
  return {text, strnlen(text, allocation.end() - address)};
}

/// vprintf's arguments are packed, each at a multiple of its size.
template <typename T>
static T takeArgument(Address &cursor) {
  cursor = (cursor + sizeof(T) - 1) / sizeof(T) * sizeof(T) + sizeof(T);
  T value;
  std::memcpy(&value, toPointer(cursor - sizeof(T)), sizeof(T));
  return value;
}

/// Prints one conversion, such as `%8.3f`.
static void printArgument(const std::string &format, Address &cursor,
                          const Memory &memory) {
  char kind = format.back();
  if (kind == '%')
    std::putchar('%');
  else if (!cursor || !std::strchr("aAeEfFgGcdiopsuxX", kind))
    std::fputs(format.c_str(), stdout);
  else if (std::strchr("aAeEfFgG", kind))
    std::printf(format.c_str(), takeArgument<double>(cursor));
  else if (kind == 's')
    std::printf(format.c_str(),
                readString(takeArgument<Address>(cursor), memory).c_str());
  else if (format.find_first_of("lzp") != std::string::npos)
    std::printf(format.c_str(), takeArgument<long long>(cursor));
  else
    std::printf(format.c_str(), takeArgument<int>(cursor));
}

/// Slots: the format, and the arguments.
void sim::printFormatted(const Call &call, Memory &memory) {
  std::string format = readString(call.slots[0], memory);
  Address cursor = call.slots[1];
  for (size_t at = 0; at < format.size(); ++at) {
    size_t last = format[at] == '%'
                      ? format.find_first_not_of("#-+ .0123456789hlz", at + 1)
                      : std::string::npos;
    if (last == std::string::npos) {
      std::putchar(format[at]);
      continue;
    }
    printArgument(format.substr(at, last + 1 - at), cursor, memory);
    at = last;
  }
  call.slots[0] = 0;
}

/// Slots: the message, the file and the line.
void sim::failAssertion(const Call &call, Memory &memory) {
  memory.fail(call, cu::Result::Assert,
              concat("[assertion-failed] ", readString(call.slots[0], memory),
                     " at ", readString(call.slots[1], memory), ":",
                     call.slots[2]));
}
