//===- Flags.h - The options that subcommands share -------------*- C++ -*-===//

#ifndef MEMPLAN_TOOLS_FLAGS_H
#define MEMPLAN_TOOLS_FLAGS_H

#include "Command.h"
#include "memplan/Compiler.h"
#include "memplan/Passes/OptionValues.h"

namespace memplan::tool {

/// An option whose value is a size: `65536`, `0x10000` or `64KiB`.
struct SizeFlag : cl::opt<std::string> {
  SizeFlag(llvm::StringRef name, llvm::StringRef help)
      : opt(name, cl::desc(help), cl::value_desc("size")) {}

  /// Leaves `size` alone if the option was not given.
  Exit read(std::optional<int64_t> &size) const;
};

/// What every subcommand takes.
struct PlacementFlags {
  /// Sets the fields that these options stand for. Unless it returns
  /// `Exit::Done`, it has said what is wrong.
  Exit read(PlanOptions &options) const;

  SizeFlag addressMax{"address-max", "The largest address that can be encoded"};
  SizeFlag base{"base", "The address of the workspace's first byte"};
  SizeFlag granule{"granule", "The unit that sizes are rounded up to"};
  SizeFlag capacity{"capacity", "The most bytes for the workspace, as 64KiB"};
  cl::opt<Effort> effort{"effort", cl::desc("How hard the solver works"),
                         cl::init(Effort::Default), getEffortValues()};
  cl::opt<std::string> report{"report", cl::value_desc("file"),
                              cl::desc("Write the plan as .json or .html")};
};

/// What every subcommand that reads a model takes.
struct ModelFlags {
  /// As above.
  Exit read(CompilerOptions &options) const;

  cl::opt<std::string> path{cl::Positional, cl::Required,
                            cl::desc("MODEL.mlir")};
  PlacementFlags placement;
  cl::opt<std::string> entry{
      "entry", cl::value_desc("names"),
      cl::desc("The function, or several that share weights and state")};
  cl::opt<std::string> target{
      "target", cl::value_desc("name"),
      cl::desc("cpu, a chip or a JSON file (default cpu)")};
  cl::opt<std::string> triple{
      "triple", cl::value_desc("triple"),
      cl::desc("The processor's family, such as thumbv7em-none-eabi")};
  cl::opt<ShrinkLevel> shrink{"shrink",
                              cl::desc("What may be done to need less memory"),
                              cl::init(ShrinkLevel::Free), getShrinkValues()};
  cl::list<std::string> skip{"skip", cl::CommaSeparated, cl::value_desc("name"),
                             cl::desc("Shrinking techniques to leave out")};
  cl::list<unsigned> donate{"donate", cl::CommaSeparated,
                            cl::value_desc("index"),
                            cl::desc("Arguments that the entry may overwrite")};
  cl::opt<unsigned> dynamicBound{
      "dynamic-bound", cl::value_desc("size"),
      cl::desc("The largest that a dynamic dimension of an argument is")};
  cl::opt<unsigned> dynamicSize{
      "dynamic-size", cl::value_desc("size"),
      cl::desc("Report the workspace, and make up inputs, at this size")};
  cl::opt<bool> requirePlanned{
      "require-planned", cl::desc("Make an unplanned temporary an error")};
  cl::opt<IOMode> io{"io", cl::desc("Where arguments and results lie"),
                     cl::init(IOMode::Caller), getIOValues()};
  cl::opt<unsigned> threads{
      "threads", cl::init(1), cl::value_desc("count"),
      cl::desc("The most CPU threads (default 1; for run, every core)")};
  cl::opt<bool> tf32{"tf32", cl::desc("Allow TF32 in a GPU's f32 products")};
  cl::opt<std::string> tuning{
      "tuning", cl::value_desc("file"),
      cl::desc("Use the tiles that the GPU bundle found fastest")};
  cl::opt<unsigned> reuseLimit{
      "reuse-limit", cl::value_desc("count"),
      cl::desc("Let only this many buffers share bytes")};
  cl::opt<std::string> exportProblem{
      "export-problem", cl::value_desc("file"),
      cl::desc("Write the placement problem as CSV")};
};

/// What `compile` and `run` take.
struct CompilationFlags {
  /// As above.
  Exit read(CompilerOptions &options) const;

  ModelFlags model;
  cl::opt<RandomWeights> randomWeights{
      "random-weights", cl::ValueOptional, cl::init(RandomWeights::None),
      cl::desc("Make up the weights that the file leaves out"),
      cl::values(clEnumValN(RandomWeights::Elided, "", ""),
                 clEnumValN(RandomWeights::All, "all",
                            "Also those that repeat one number"))};
  cl::opt<uint64_t> seed{"seed", cl::value_desc("number"),
                         cl::desc("The seed of made-up weights and inputs")};
  cl::opt<bool> sanitize{
      "sanitize", cl::desc("Report any use of a buffer outside its plan")};
};

} // namespace memplan::tool

#endif // MEMPLAN_TOOLS_FLAGS_H
