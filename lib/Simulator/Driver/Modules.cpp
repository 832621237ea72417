//===- Modules.cpp - Modules and kernel launches --------------------------===//

#include "Simulator/Driver/Device.h"

#include <algorithm>
#include <cstring>

using namespace memplan;
using namespace memplan::sim;

/// What a block may have without opting in.
constexpr int64_t kDefaultSharedBytes = 48 << 10;

MaybeFault Device::moduleLoadData(cu::Module *module, const void *image) {
  return Fault{cu::Result::NoBinaryForGpu,
               "[not-simulated] the simulator runs bitcode, and cannot run a "
               "kernel that exists only as PTX or a cubin"};
}

MaybeFault Device::loadBitcode(cu::Module *module, const void *bitcode,
                               size_t bytes) {
  auto program = loader({static_cast<const char *>(bitcode), bytes});
  if (!program.ok())
    return Fault{cu::Result::InvalidImage, program.status().getMessage()};
  for (const auto &[name, span] : (*program)->getVariables())
    allocations[span.begin] = {Allocation::Variable, span};
  *module = modules.add({std::move(*program)});
  ++statistics.objectsCreated;
  return std::nullopt;
}

MaybeFault Device::moduleUnload(cu::Module handle) {
  LoadedModule *module = modules.find(handle);
  if (!module)
    return invalidHandle("module");
  const auto &variables = module->program->getVariables();
  auto usesModule = [&](const Work &work) {
    return std::ranges::count(work.programs, module->program.get()) ||
           std::ranges::any_of(variables, [&](const auto &variable) {
             return findConflict(work, {variable.second, true}) != nullptr;
           });
  };
  if (const Work *user = timeline.findUnfinished(usesModule))
    return Fault{cu::Result::IllegalState,
                 concat("[missing-wait] a module is unloaded while ",
                        user->name, " may still use it")};
  for (const auto &[name, span] : variables)
    allocations.erase(span.begin);
  for (const auto &[name, function] : module->functions)
    functions.erase(function);
  modules.erase(handle);
  return std::nullopt;
}

MaybeFault Device::moduleGetFunction(cu::Function *function, cu::Module handle,
                                     const char *name) {
  LoadedModule *module = modules.find(handle);
  if (!module)
    return invalidHandle("module");
  if (!module->functions.contains(name)) {
    runtime::Result<Kernel *> kernel = module->program->getKernel(name);
    if (!kernel.ok())
      return Fault{cu::Result::NotSupported, kernel.status().getMessage()};
    if (!*kernel)
      return Fault{cu::Result::NotFound,
                   concat("no kernel is named '", name, "'")};
    module->functions[name] = functions.add(
        {name, module->program, *kernel,
         std::make_shared<std::vector<runtime::SharedRange>>(),
         kDefaultSharedBytes - (*kernel)->getSignature().staticSharedBytes});
  }
  *function = module->functions[name];
  return std::nullopt;
}

MaybeFault Device::moduleGetGlobal(cu::Address *address, size_t *bytes,
                                   cu::Module handle, const char *name) {
  LoadedModule *module = modules.find(handle);
  if (!module)
    return invalidHandle("module");
  auto found = module->program->getVariables().find(name);
  if (found == module->program->getVariables().end())
    return Fault{cu::Result::NotFound,
                 concat("no variable is named '", name, "'")};
  if (address)
    *address = found->second.begin;
  if (bytes)
    *bytes = found->second.bytes;
  return std::nullopt;
}

MaybeFault Device::funcSetAttribute(cu::Function handle,
                                    cu::FunctionAttribute attribute,
                                    int value) {
  LoadedKernel *function = functions.find(handle);
  if (!function)
    return invalidHandle("function");
  if (attribute != cu::FunctionAttribute::MaxDynamicSharedSizeBytes)
    return invalidValue("attribute ", static_cast<int>(attribute),
                        " is not simulated");
  int64_t most = int64_t{model.sharedBytesOptIn} -
                 function->kernel->getSignature().staticSharedBytes;
  if (value < 0 || value > most)
    return invalidValue(
        "[launch-limit] kernel '", function->name, "' opts in to ", value,
        " bytes of shared memory, and the device allows ", most);
  function->maxDynamicSharedBytes = value;
  return std::nullopt;
}

MaybeFault Device::describeKernel(cu::Function handle,
                                  const runtime::SharedRange *ranges,
                                  size_t count) {
  LoadedKernel *function = functions.find(handle);
  if (!function)
    return invalidHandle("function");
  function->sharedBuffers->assign(ranges, ranges + count);
  return std::nullopt;
}

MaybeFault Device::describeLaunch(cu::Stream handle,
                                  const MemPlanExtent *extents, size_t count) {
  Stream *stream = findStream(handle);
  if (!stream)
    return invalidHandle("stream");
  stream->describedBuffers.clear();
  for (const MemPlanExtent &extent : std::span(extents, count))
    stream->describedBuffers.push_back(
        {{toAddress(extent.begin), static_cast<uint64_t>(extent.bytes)},
         (extent.access & kMemPlanWrite) != 0,
         extent.name && *extent.name ? quoteBuffer(extent.name)
                                     : concat("parameter ", extent.parameter),
         extent.parameter});
  return std::nullopt;
}

static MaybeFault checkShape(const char *what, Dim3 shape, Dim3 most) {
  for (unsigned axis = 0; axis < 3; ++axis)
    if (shape[axis] < 1 || shape[axis] > most[axis])
      return invalidValue("[launch-limit] the ", what, "'s size in ",
                          "xyz"[axis], " is ", shape[axis],
                          ", and the range is 1 to ", most[axis]);
  return std::nullopt;
}

static MaybeFault checkLaunchLimits(const LoadedKernel &function,
                                    const Launch &launch) {
  if (MaybeFault fault =
          checkShape("grid", launch.grid, {INT32_MAX, 65535, 65535}))
    return fault;
  if (MaybeFault fault = checkShape("block", launch.block, {1024, 1024, 64}))
    return fault;
  const Signature &signature = function.kernel->getSignature();
  if (uint32_t most = std::min(signature.maxThreads, 1024U);
      launch.getBlockSize() > most)
    return invalidValue("[launch-limit] the block has ", launch.getBlockSize(),
                        " threads, and the kernel allows ", most);
  if (signature.requiredBlock && launch.block != *signature.requiredBlock)
    return invalidValue(
        "[launch-limit] the kernel requires another block size");
  if (launch.dynamicSharedBytes > function.maxDynamicSharedBytes)
    return invalidValue("[launch-limit] the launch has ",
                        launch.dynamicSharedBytes,
                        " bytes of dynamic shared memory, and the kernel has "
                        "opted in to ",
                        function.maxDynamicSharedBytes);
  return std::nullopt;
}

/// Copies the parameters, and gives each pointer a buffer.
MaybeFault Device::bindParameters(const Signature &signature, void **values,
                                  Launch &launch) const {
  for (const Buffer &buffer : launch.buffers)
    if (MaybeFault fault = checkReachable(buffer.span, buffer.name.c_str()))
      return fault;
  int64_t index = -1;
  for (const Parameter &parameter : signature.parameters) {
    if (!values || !values[++index])
      return invalidValue("a parameter of the kernel is missing");
    launch.parameters.resize(parameter.offset + parameter.bytes);
    std::memcpy(&launch.parameters[parameter.offset], values[index],
                parameter.bytes);
    if (!parameter.isPointer ||
        std::ranges::count(launch.buffers, index, &Buffer::parameter))
      continue;
    Address address;
    std::memcpy(&address, values[index], sizeof(address));
    launch.buffers.push_back({findAllocation(address), true,
                              concat("the allocation of parameter ", index),
                              index, /*isWholeAllocation=*/true});
  }
  return std::nullopt;
}

MaybeFault Device::runKernel(const LoadedKernel &function, const Launch &launch,
                             double &microseconds) {
  if (function.program.expired())
    return Fault{cu::Result::IllegalInstruction,
                 concat("kernel '", function.name, "' has been unloaded")};
  Counters &counters = statistics.kernels[function.name];
  int64_t movedBefore = counters.globalBytesMoved;
  ++counters.launches;
  ++statistics.kernelLaunches;
  MaybeFault fault =
      function.kernel->run(launch, *function.sharedBuffers, *this, counters);
  if (fault)
    fault->message += concat(" of kernel '", function.name, "'");
  microseconds +=
      kLatency + (counters.globalBytesMoved - movedBefore) / kBandwidth;
  return fault;
}

MaybeFault Device::launchKernel(cu::Function functionHandle, unsigned gridX,
                                unsigned gridY, unsigned gridZ, unsigned blockX,
                                unsigned blockY, unsigned blockZ,
                                unsigned sharedBytes, cu::Stream handle,
                                void **parameters, void **extra) {
  const LoadedKernel *function = functions.find(functionHandle);
  Stream *stream = findStream(handle);
  if (!function || !stream)
    return invalidHandle(stream ? "function" : "stream");
  Launch launch{{gridX, gridY, gridZ}, {blockX, blockY, blockZ}, sharedBytes};
  launch.buffers = std::exchange(stream->describedBuffers, {});
  MaybeFault fault = extra ? invalidValue("'extra' is not simulated")
                           : checkLaunchLimits(*function, launch);
  if (!fault)
    fault =
        bindParameters(function->kernel->getSignature(), parameters, launch);
  if (fault) {
    fault->message += concat(", in a launch of kernel '", function->name, "'");
    return fault;
  }
  auto run = [this, function = *function, launch](double &microseconds) {
    return runKernel(function, launch, microseconds);
  };
  return submit(handle, {Work::Kernel,
                         concat("kernel '", function->name, "'"),
                         launch.buffers,
                         run,
                         {function->program.lock().get()}});
}
