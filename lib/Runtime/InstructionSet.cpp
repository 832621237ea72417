//===- InstructionSet.cpp - Which version of CPU code runs ----------------===//

#include "Runtime/InstructionSet.h"

#include "Runtime/Errors.h"

#include <algorithm>
#include <cstdlib>

using namespace memplan::runtime;

static MemPlanInstructionSet detectInstructionSet() {
#ifdef __x86_64__
  // Every processor with these has the rest of its level. GCC 12 and Clang
  // share no name for a whole level.
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
      !__builtin_cpu_supports("bmi") || !__builtin_cpu_supports("bmi2"))
    return kMemPlanSSE2;
  return __builtin_cpu_supports("avx512f") &&
                 __builtin_cpu_supports("avx512bw") &&
                 __builtin_cpu_supports("avx512cd") &&
                 __builtin_cpu_supports("avx512dq") &&
                 __builtin_cpu_supports("avx512vl")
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
