//===- OptionValues.h - The spellings of enumerated options -----*- C++ -*-===//

#ifndef MEMPLAN_PASSES_OPTIONVALUES_H
#define MEMPLAN_PASSES_OPTIONVALUES_H

#include "memplan/Options.h"
#include "llvm/Support/CommandLine.h"

namespace memplan {

inline llvm::cl::ValuesClass getEffortValues() {
  return llvm::cl::values(
      clEnumValN(Effort::Fast, "fast", "Greedy placement only"),
      clEnumValN(Effort::Default, "default", "A short search"),
      clEnumValN(Effort::Max, "max", "A long search"));
}

inline llvm::cl::ValuesClass getShrinkValues() {
  return llvm::cl::values(
      clEnumValN(ShrinkLevel::None, "none", "Only place the buffers"),
      clEnumValN(ShrinkLevel::Free, "free", "Whatever adds no arithmetic"),
      clEnumValN(ShrinkLevel::Max, "max", "Also trade work for memory"));
}

inline llvm::cl::ValuesClass getWorkspaceValues() {
  return llvm::cl::values(
      clEnumValN(WorkspaceMode::Alloc, "alloc", "Allocated by each call"),
      clEnumValN(WorkspaceMode::Argument, "argument", "Passed by the caller"),
      clEnumValN(WorkspaceMode::Global, "global", "A global"));
}

inline llvm::cl::ValuesClass getIOValues() {
  return llvm::cl::values(
      clEnumValN(IOMode::Caller, "caller", "In the caller's own buffers"),
      clEnumValN(IOMode::Workspace, "workspace", "In the workspace"));
}

inline llvm::cl::ValuesClass getBackEndValues() {
  return llvm::cl::values(
      clEnumValN(BackEnd::User, "user", "The caller's own"),
      clEnumValN(BackEnd::CPU, "cpu", "MemPlan's, for the CPU"),
      clEnumValN(BackEnd::CUDA, "cuda", "MemPlan's, for a GPU"));
}

} // namespace memplan

#endif // MEMPLAN_PASSES_OPTIONVALUES_H
