//===- PipelineOptions.h - PlanOptions, as pipeline text --------*- C++ -*-===//

#ifndef MEMPLAN_PIPELINES_PIPELINEOPTIONS_H
#define MEMPLAN_PIPELINES_PIPELINEOPTIONS_H

#include "memplan/Pipelines.h"
#include "llvm/ADT/StringRef.h"

namespace memplan {

using PipelineBuilder = void (*)(mlir::OpPassManager &, const PlanOptions &);

/// Registers a pipeline that takes every field of `PlanOptions` as an option.
void registerPlanPipeline(llvm::StringRef name, llvm::StringRef description,
                          PipelineBuilder build,
                          llvm::StringRef defaultTarget = "cpu");

} // namespace memplan

#endif // MEMPLAN_PIPELINES_PIPELINEOPTIONS_H
