//===- Checksum.cpp - Detecting damaged bytes -----------------------------===//

#include "Runtime/Checksum.h"

#include <bit>
#include <cstring>

/// A bijection of either operand, so one changed word cannot cancel out.
static uint64_t mixWord(uint64_t sum, uint64_t word) {
  constexpr uint64_t kOddMultiplier = 0x9e3779b97f4a7c15;
  return std::rotl((sum ^ word) * kOddMultiplier, 29);
}

uint64_t memplan::runtime::computeChecksum(std::string_view bytes) {
  uint64_t sum = mixWord(1, bytes.size());
  uint64_t word = 0;
  for (; bytes.size() >= sizeof word; bytes.remove_prefix(sizeof word)) {
    std::memcpy(&word, bytes.data(), sizeof word);
    sum = mixWord(sum, word);
  }
  word = 0;
  bytes.copy(reinterpret_cast<char *>(&word), bytes.size());
  return mixWord(sum, word);
}
