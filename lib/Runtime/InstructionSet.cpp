//===- InstructionSet.cpp - Which version of CPU code runs ----------------===//

#include "Runtime/InstructionSet.h"

#include "Runtime/Errors.h"

#include <algorithm>
#include <cstdlib>

#ifdef __x86_64__
// GCC defines the C name that this header uses, and Clang does not.
#ifndef _Bool
#define _Bool bool // NOLINT(bugprone-reserved-identifier)
#endif
#include <sys/platform/x86.h>
#endif

using namespace memplan::runtime;

static MemPlanInstructionSet detectInstructionSet() {
#ifdef __x86_64__
  // Every processor with these has the rest of its level.
  if (!CPU_FEATURE_ACTIVE(AVX2) || !CPU_FEATURE_ACTIVE(FMA) ||
      !CPU_FEATURE_ACTIVE(BMI1) || !CPU_FEATURE_ACTIVE(BMI2))
    return kMemPlanSSE2;
  return CPU_FEATURE_ACTIVE(AVX512F) && CPU_FEATURE_ACTIVE(AVX512BW) &&
                 CPU_FEATURE_ACTIVE(AVX512CD) && CPU_FEATURE_ACTIVE(AVX512DQ) &&
                 CPU_FEATURE_ACTIVE(AVX512VL)
             ? kMemPlanAVX512
             : kMemPlanAVX2;
#else
  return kMemPlanSSE2;
#endif
}

Result<MemPlanInstructionSet> core::chooseInstructionSet() {
  static constexpr std::string_view kNames[] = {"sse2", "avx2", "avx512"};
  const char *cap = std::getenv("MEMPLAN_MAX_ISA");
  if (!cap || !*cap)
    return detectInstructionSet();
  const auto *named = std::ranges::find(kNames, cap);
  if (named == std::end(kNames))
    return fail(kinds::kBadUsage, "MEMPLAN_MAX_ISA is '", cap,
                "', and must be sse2, avx2 or avx512");
  return std::min(detectInstructionSet(),
                  static_cast<MemPlanInstructionSet>(named - kNames));
}
