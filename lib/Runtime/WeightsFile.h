//===- WeightsFile.h - Weights that are kept beside a model -----*- C++ -*-===//

#ifndef MEMPLAN_RUNTIME_WEIGHTSFILE_H
#define MEMPLAN_RUNTIME_WEIGHTSFILE_H

#include "Runtime/Buffer.h"

namespace memplan::runtime::core {

/// Maps the file read-only, once its size and checksum are those `expected`.
Result<BufferRef> mapWeightsFile(std::shared_ptr<Device> device,
                                 const std::string &path,
                                 const WeightsFile &expected);

} // namespace memplan::runtime::core

#endif // MEMPLAN_RUNTIME_WEIGHTSFILE_H
