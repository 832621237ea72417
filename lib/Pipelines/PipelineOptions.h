//===- PipelineOptions.h - PlanOptions, as pipeline text --------*- C++ -*-===//

#ifndef MEMPLAN_PIPELINES_PIPELINEOPTIONS_H
#define MEMPLAN_PIPELINES_PIPELINEOPTIONS_H

#include "memplan/Pipelines.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/Twine.h"
#include "llvm/Support/LogicalResult.h"

namespace memplan {

using PipelineBuilder = void (*)(mlir::OpPassManager &, const PlanOptions &);

/// Reads options as a pipeline takes them: `capacity=64KiB shrink=max`.
llvm::FailureOr<PlanOptions> parsePlanOptions(
    llvm::StringRef text, llvm::StringRef defaultTarget,
    llvm::function_ref<llvm::LogicalResult(const llvm::Twine &)> refuse);

/// Registers a pipeline that takes every field of `PlanOptions` as an option.
void registerPlanPipeline(llvm::StringRef name, llvm::StringRef description,
                          PipelineBuilder build,
                          llvm::StringRef defaultTarget = "cpu");

} // namespace memplan

#endif // MEMPLAN_PIPELINES_PIPELINEOPTIONS_H
