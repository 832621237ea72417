//===- Kind.cpp - Names and remedies of the diagnostic kinds --------------===//

#include "memplan/Range/Kind.h"

using namespace memplan;

namespace {
struct Wording {
  std::string_view name;
  std::string_view remedy;
};
} // namespace

static Wording getWording(Kind kind) {
  switch (kind) {
  case Kind::InvalidSize:
    return {"invalid-size", "give a size, offset or limit of zero or more"};
  case Kind::InvalidAlignment:
    return {"invalid-alignment", "give an alignment or granule of one or more"};
  case Kind::ArithmeticOverflow:
    return {"arithmetic-overflow",
            "fix the shape or the metadata; more memory will not help"};
  case Kind::AddressUnrepresentable:
    return {"address-unrepresentable",
            "widen the address format, move the base, or split the pool; more "
            "memory will not help"};
  case Kind::LocalCapacityExceeded:
    return {"local-capacity-exceeded",
            "tile smaller, or move data to global memory"};
  case Kind::DeploymentCapacityExceeded:
    return {"deployment-capacity-exceeded",
            "shrink what is live (shrink=max, a smaller batch), or deploy with "
            "more memory"};
  case Kind::CorruptSummary:
    return {"corrupt-summary",
            "fix the stage that wrote the summary, or plan again from unplaced "
            "IR"};
  case Kind::DescriptorLimit:
    return {"descriptor-limit",
            "change the view or the box so that the descriptor can hold it"};
  case Kind::LaunchLimit:
    return {"launch-limit",
            "use a smaller grid or block, and give each thread more work"};
  case Kind::Misaligned:
    return {"misaligned", "move the range to a multiple of its alignment"};
  case Kind::OutOfBounds:
    return {"out-of-bounds", "keep the access inside its buffer, and the "
                             "buffer inside its workspace"};
  case Kind::LiveOverlap:
    return {"live-overlap", "move one of the buffers, or plan again"};
  case Kind::MissingBarrier:
    return {"missing-barrier",
            "put a barrier between the two uses, or give them separate bytes"};
  case Kind::ContractMismatch:
    return {"contract-mismatch",
            "make the declaration and the buffer that is passed agree"};
  case Kind::Unplanned:
    return {"unplanned", "remove the cause, or allow ordinary allocations"};
  case Kind::Unsupported:
    break;
  }
  return {"unsupported", "rewrite or lower this part of the program first"};
}

std::string_view memplan::getName(Kind kind) { return getWording(kind).name; }

std::string_view memplan::getRemedy(Kind kind) {
  return getWording(kind).remedy;
}
