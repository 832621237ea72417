//===- KernelModules.cpp - All kernels in one module ----------------------===//

#include "Backend/CUDA/ToNVVM/Kernels.h"
#include "Dialect/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace memplan;

/// A PTX identifier like `name` that is not yet `taken`.
static std::string claimIdentifier(StringRef name, llvm::StringSet<> &taken) {
  std::string stem = name.str();
  for (char &letter : stem)
    letter = llvm::isAlnum(letter) ? letter : '_';
  if (stem.empty() || stem == "_" || llvm::isDigit(stem.front()))
    stem.insert(0, "kernel");
  std::string identifier = stem;
  for (int suffix = 1; !taken.insert(identifier).second; ++suffix)
    identifier = stem + "_" + std::to_string(suffix);
  return identifier;
}

static void renameSymbols(gpu::GPUModuleOp device, llvm::StringSet<> &taken) {
  DenseMap<Attribute, FlatSymbolRefAttr> renamed;
  for (auto symbol :
       llvm::make_early_inc_range(device.getOps<SymbolOpInterface>())) {
    // Host code must see these too, and kernels look outward for them.
    if (isa<PoolOp, PlaceableOpInterface>(*symbol)) {
      symbol->moveBefore(device);
      continue;
    }
    // A declaration names something outside, so its name must stay.
    auto function = dyn_cast<FunctionOpInterface>(*symbol);
    if (function && function.isExternal()) {
      if (!taken.insert(symbol.getName()).second)
        symbol.erase();
      continue;
    }
    auto name = StringAttr::get(device.getContext(),
                                claimIdentifier(symbol.getName(), taken));
    if (name == symbol.getNameAttr())
      continue;
    renamed[symbol.getNameAttr()] = FlatSymbolRefAttr::get(name);
    symbol.setName(name);
  }
  if (renamed.empty())
    return;
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](FlatSymbolRefAttr use) {
    return std::pair<Attribute, WalkResult>(
        renamed.lookup_or(use.getAttr(), use), WalkResult::skip());
  });
  replacer.recursivelyReplaceElementsIn(device);
}

gpu::GPUModuleOp memplan::mergeKernelModules(ModuleOp module) {
  auto devices = llvm::to_vector(module.getOps<gpu::GPUModuleOp>());
  if (devices.empty())
    return {};

  SymbolTableCollection symbols;
  SmallVector<std::pair<gpu::LaunchFuncOp, Operation *>> launches;
  for (auto launch : collectHostOps<gpu::LaunchFuncOp>(module))
    if (Operation *kernel = symbols.lookupSymbolIn(module, launch.getKernel()))
      launches.emplace_back(launch, kernel);

  llvm::StringSet<> taken{kSharedMemoryName, kConstantBankName};
  gpu::GPUModuleOp merged = devices.front();
  for (gpu::GPUModuleOp device : devices) {
    device.walk([](SummaryOp summary) { summary.erase(); });
    renameSymbols(device, taken);
    if (device == merged)
      continue;
    merged.getBody()->getOperations().splice(merged.getBody()->end(),
                                             device.getBody()->getOperations());
    device.erase();
  }
  for (auto [launch, kernel] : launches)
    launch.setKernelAttr(SymbolRefAttr::get(merged.getNameAttr(),
                                            FlatSymbolRefAttr::get(kernel)));
  return merged;
}

static bool canBePassed(Type type) {
  if (auto buffer = dyn_cast<MemRefType>(type))
    return buffer.isStrided() && getStoredBytes(buffer.getElementType()) > 0;
  int64_t bytes = getStoredBytes(type);
  return isa<TextureType>(type) || (bytes > 0 && bytes <= 8);
}

FailureOr<std::vector<Kernel>> memplan::findKernels(ModuleOp module) {
  std::vector<Kernel> kernels;
  DenseMap<StringAttr, size_t> indices;
  for (auto device : module.getOps<gpu::GPUModuleOp>())
    for (auto function : device.getOps<gpu::GPUFuncOp>()) {
      if (!function.isKernel())
        continue;
      for (Type type : function.getArgumentTypes())
        if (!canBePassed(type))
          return emitKind(function.getLoc(), Kind::Unsupported)
                 << "a kernel cannot take " << type
                 << "; it takes strided memrefs, textures, and numbers of up "
                    "to 8 bytes";
      indices[function.getNameAttr()] = kernels.size();
      kernels.push_back({function});
    }

  for (auto launch : collectHostOps<gpu::LaunchFuncOp>(module)) {
    auto found = indices.find(launch.getKernelName());
    if (found == indices.end())
      return emitKind(launch.getLoc(), Kind::Unsupported)
             << launch.getKernel()
             << " is not a 'gpu.func'; declare compiled code as one, with "
                "'memplan.source'";
    if (launch.hasClusterSize() || launch.getAsyncObject())
      return emitKind(launch.getLoc(), Kind::Unsupported)
             << "a launch cannot have clusters or a stream of its own";
    kernels[found->second].launches.push_back(launch);
  }
  return kernels;
}
