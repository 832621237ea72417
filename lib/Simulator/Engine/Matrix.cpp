//===- Matrix.cpp - ldmatrix, stmatrix and mma.sync -----------------------===//
//
// The layouts are those of the PTX manual's "matrix fragments". A warp is eight
// groups of four lanes. In each register, a group holds one row of an 8-row
// block (a column, for B), of which each lane has the next 32 bits.
//
//===----------------------------------------------------------------------===//

#include "Simulator/Engine/Half.h"
#include "Simulator/Engine/Services.h"

#include <bit>
#include <cstring>

using namespace memplan;
using namespace memplan::sim;

void sim::loadMatrices(const WarpCalls &calls, Memory &memory) {
  const Service &service = *calls[0]->service;
  // Lane 8m + r points at row r of matrix m.
  std::array<std::array<uint16_t, 8>, kWarpSize> rows;
  for (unsigned lane = 0; lane < 8 * service.count; ++lane) {
    const char *row = memory.visit(*calls[lane], 0, 0);
    if (!row)
      return;
    std::memcpy(&rows[lane], row, sizeof(rows[lane]));
  }
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    for (unsigned matrix = 0; matrix < service.count; ++matrix) {
      auto element = [&](unsigned column) -> uint32_t {
        return service.variant == Variant::Transposed
                   ? rows[8 * matrix + column][lane / 4]
                   : rows[8 * matrix + lane / 4][column];
      };
      unsigned column = lane % 4 * 2;
      calls[lane]->slots[matrix] = element(column) | element(column + 1) << 16;
    }
  }
}

/// Slots: the address, and a register for each matrix.
void sim::storeMatrices(const WarpCalls &calls, Memory &memory) {
  const Service &service = *calls[0]->service;
  for (unsigned lane = 0; lane < 8 * service.count; ++lane) {
    std::array<uint16_t, 8> elements;
    for (unsigned index = 0; index < 8; ++index) {
      unsigned row = lane % 8, column = index;
      if (service.variant == Variant::Transposed)
        std::swap(row, column);
      elements[index] =
          calls[4 * row + column / 2]->slots[1 + lane / 8] >> column % 2 * 16;
    }
    char *row = memory.visit(*calls[lane], 0, 0);
    if (!row)
      return;
    std::memcpy(row, &elements, sizeof(elements));
  }
}

float sim::getElement(Variant type, uint32_t bits, unsigned index) {
  if (type == Variant::TF32)
    return std::bit_cast<float>(bits & 0xffffe000);
  uint16_t half = bits >> 16 * index;
  return type == Variant::BF16 ? std::bit_cast<float>(uint32_t{half} << 16)
                               : halfToFloat(half);
}

/// D = A B + C, of shape m16n8. Slots: the registers of A, of B, then of C.
void sim::multiplyMatrices(const WarpCalls &calls) {
  Variant type = calls[0]->service->variant;
  unsigned depth = calls[0]->service->count;
  unsigned perRegister = type == Variant::TF32 ? 1 : 2;
  unsigned blocks = depth / (4 * perRegister);

  float a[16][16], b[16][8], c[16][8];
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const uint64_t *ofA = calls[lane]->slots, *ofB = ofA + 2 * blocks,
                   *ofC = ofB + blocks;
    unsigned group = lane / 4, member = lane % 4;
    for (unsigned block = 0; block < blocks; ++block) {
      for (unsigned index = 0; index < perRegister; ++index) {
        unsigned k = (4 * block + member) * perRegister + index;
        a[group][k] = getElement(type, ofA[2 * block], index);
        a[group + 8][k] = getElement(type, ofA[2 * block + 1], index);
        b[k][group] = getElement(type, ofB[block], index);
      }
    }
    for (unsigned index = 0; index < 4; ++index)
      c[group + index / 2 * 8][2 * member + index % 2] =
          type == Variant::F16InF16
              ? getElement(type, ofC[index / 2], index % 2)
              : std::bit_cast<float>(static_cast<uint32_t>(ofC[index]));
  }

  for (unsigned row = 0; row < 16; ++row)
    for (unsigned k = 0; k < depth; ++k)
      for (unsigned column = 0; column < 8; ++column)
        c[row][column] += a[row][k] * b[k][column];

  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    uint64_t *ofD = calls[lane]->slots;
    for (unsigned block = 0; block < 2; ++block) {
      const float *pair = &c[lane / 4 + 8 * block][lane % 4 * 2];
      if (type == Variant::F16InF16) {
        ofD[block] = floatToHalf(pair[0]) | uint32_t{floatToHalf(pair[1])}
                                                << 16;
        continue;
      }
      ofD[2 * block] = std::bit_cast<uint32_t>(pair[0]);
      ofD[2 * block + 1] = std::bit_cast<uint32_t>(pair[1]);
    }
  }
}
