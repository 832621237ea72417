//===- CheckContracts.cpp - Kernels against their word --------------------===//

#include "memplan/Passes/NVVM.h"

#include "Backend/CUDA/OwnKernels/CompiledKernel.h"
#include "Backend/CUDA/ToNVVM/Kernels.h"
#include "Dialect/Diagnostics.h"
#include "Dialect/Pools.h"
#include "Support/KernelSource.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Support/DebugStringHelper.h"
#include "llvm/Support/FormatVariadic.h"

namespace memplan {
#define GEN_PASS_DEF_CHECKCONTRACTSPASS
#include "memplan/Passes/NVVM.h.inc"
} // namespace memplan

using namespace mlir;
using namespace memplan;

static InFlightDiagnostic emitMismatch(Location loc, gpu::GPUFuncOp kernel,
                                       unsigned argument) {
  return emitRefusal(loc, Kind::ContractMismatch)
         << "argument " << argument << " of kernel '" << kernel.getName()
         << "' ";
}

static int64_t getDeclaredAlignment(gpu::GPUFuncOp kernel, unsigned argument) {
  auto stated = kernel.getArgAttrOfType<IntegerAttr>(
      argument, LLVM::LLVMDialect::getAlignAttrName());
  return stated ? stated.getInt()
                : getStoredBytes(getElementTypeOrSelf(
                      kernel.getArgumentTypes()[argument]));
}

static LogicalResult checkBody(gpu::GPUFuncOp kernel,
                               ArgumentAccessAnalysis &analysis) {
  for (unsigned index = 0; index < kernel.getNumArguments(); ++index) {
    std::optional<ArgumentAccess> declared = getDeclaredAccess(kernel, index);
    if (!declared)
      continue;
    ArgumentAccess found = analysis.infer(kernel.getArgument(index));
    if (found.writer && !declared->writes)
      return emitMismatch(found.writer->getLoc(), kernel, index)
             << "is declared read-only, but is written here";
    if (found.reader && !declared->reads)
      return emitMismatch(found.reader->getLoc(), kernel, index)
             << "is declared write-only, but is read here";
  }
  return success();
}

namespace {
/// One parameter, as lowering will pass it.
struct PassedParameter {
  unsigned argument;
  /// A memref stands for its address.
  Type type;
};
} // namespace

static SmallVector<PassedParameter> getPassedParameters(gpu::GPUFuncOp kernel) {
  SmallVector<PassedParameter> passed;
  Type word = IntegerType::get(kernel.getContext(), 64);
  for (unsigned index = 0; index < kernel.getNumArguments(); ++index) {
    Type type = kernel.getArgumentTypes()[index];
    passed.push_back({index, isa<TextureType>(type) ? word : type});
    if (auto buffer = dyn_cast<MemRefType>(type); buffer && buffer.isStrided())
      passed.append(getPassedSizes(buffer).size() +
                        getPassedStrides(buffer).size(),
                    {index, word});
  }
  return passed;
}

/// How compiled code disagrees with a buffer's declaration. Empty if it agrees.
static std::string compareBuffer(gpu::GPUFuncOp kernel, unsigned argument,
                                 const CompiledParameter &compiled) {
  auto type = cast<MemRefType>(kernel.getArgumentTypes()[argument]);
  std::optional<ArgumentAccess> access = getDeclaredAccess(kernel, argument);
  int64_t alignment = getDeclaredAlignment(kernel, argument);
  Type element = type.getElementType();
  if (auto complex = dyn_cast<ComplexType>(element))
    element = complex.getElementType();
  element = getElementTypeOrSelf(element);

  if (!access)
    return "needs 'memplan.access', since the planner cannot see its code";
  if (compiled.bytes != 8 || compiled.isPointer == false ||
      compiled.isFloat == true)
    return "is a buffer, but the code does not take a pointer";
  if (compiled.space > 1)
    return llvm::formatv("is in global memory, but the code takes a pointer to "
                         "address space {0}",
                         compiled.space);
  if (compiled.isWritten && !access->writes)
    return "is declared read-only, but the code writes it";
  if (compiled.isRead && !access->reads)
    return "is declared write-only, but the code reads it";
  for (int64_t bytes : compiled.floatBytes)
    if (!isa<FloatType>(element) || bytes != getStoredBytes(element))
      return llvm::formatv("holds {0}, but the code accesses it as {1}-bit "
                           "floats",
                           debugString(element), 8 * bytes);
  if (compiled.alignment > alignment)
    return llvm::formatv("is aligned to {0} bytes, but the code assumes {1}; "
                         "declare 'llvm.align = {1}'",
                         alignment, compiled.alignment);
  return "";
}

static std::string compareScalar(Type type, const CompiledParameter &compiled) {
  bool isFloat = isa<FloatType>(type);
  if (compiled.isPointer == true)
    return "passes " + debugString(type) + ", but the code takes a pointer";
  if (compiled.bytes == getStoredBytes(type) &&
      compiled.isFloat.value_or(isFloat) == isFloat)
    return "";
  return llvm::formatv(
      "passes {0}, but the code takes {1} {2} bytes", debugString(type),
      compiled.isFloat == true ? "a float of" : "a value of", compiled.bytes);
}

static FailureOr<CompiledKernel>
readCompiledKernel(gpu::GPUFuncOp kernel, StringRef path,
                   ArrayRef<PassedParameter> passed) {
  std::optional<CompiledKernel> compiled;
  if (isPTXPath(path)) {
    FailureOr<std::string> ptx = readKernelSource(path, kernel.getLoc());
    if (failed(ptx))
      return failure();
    compiled = readPTXKernel(
        *ptx, kernel.getName(),
        llvm::map_to_vector(passed, [](PassedParameter parameter) {
          return isa<MemRefType>(parameter.type);
        }));
  } else {
    llvm::LLVMContext context;
    auto code = parseKernelModule(path, kernel.getLoc(), context);
    if (!code)
      return failure();
    compiled = readLLVMKernel(*code, kernel.getName());
  }
  if (compiled)
    return *compiled;
  return emitKind(kernel.getLoc(), Kind::ContractMismatch)
         << "'" << path << "' has no kernel called '" << kernel.getName()
         << "'; in CUDA C++, declare it extern \"C\" __global__";
}

static LogicalResult checkSource(gpu::GPUFuncOp kernel, StringRef path) {
  if (!kernel.isKernel() || !isa<gpu::ReturnOp>(kernel.front().front()))
    return emitKind(kernel.getLoc(), Kind::ContractMismatch)
           << "a function with '" << kSourceAttr
           << "' must be a kernel whose body only returns";
  SmallVector<PassedParameter> passed = getPassedParameters(kernel);
  FailureOr<CompiledKernel> compiled = readCompiledKernel(kernel, path, passed);
  if (failed(compiled))
    return failure();
  if (compiled->size() != passed.size())
    return emitKind(kernel.getLoc(), Kind::ContractMismatch)
           << "kernel '" << kernel.getName() << "' takes " << compiled->size()
           << " parameters in '" << path << "', but its declaration passes "
           << passed.size()
           << "; a memref passes its address, then its dynamic sizes and "
              "strides";

  for (auto [parameter, code] : llvm::zip(passed, *compiled)) {
    std::string problem = isa<MemRefType>(parameter.type)
                              ? compareBuffer(kernel, parameter.argument, code)
                              : compareScalar(parameter.type, code);
    if (!problem.empty())
      return emitMismatch(kernel.getArgument(parameter.argument).getLoc(),
                          kernel, parameter.argument)
             << problem;
  }
  return success();
}

/// Raises the alignment of an allocation, a planned buffer or a global.
static void alignBuffer(Value buffer, int64_t alignment,
                        SymbolTableCollection &symbols) {
  Operation *op = buffer.getDefiningOp();
  if (auto global = dyn_cast_if_present<memref::GetGlobalOp>(op))
    op = symbols.lookupNearestSymbolFrom(op, global.getNameAttr());
  if (!isa_and_present<memref::AllocOp, memref::GlobalOp, IntervalOp>(op))
    return;
  auto stated = op->getAttrOfType<IntegerAttr>("alignment");
  CheckedInt common = commonAlignment(stated ? stated.getInt() : 1, alignment);
  op->setAttr("alignment",
              Builder(op).getI64IntegerAttr(common.valueOr(alignment)));
}

static LogicalResult checkOperand(gpu::LaunchFuncOp launch,
                                  gpu::GPUFuncOp kernel, unsigned index,
                                  SymbolTableCollection &symbols) {
  Value operand = launch.getKernelOperand(index);
  auto type = dyn_cast<MemRefType>(operand.getType());
  if (!type || !type.isStrided())
    return success();
  if (isSharedSpace(type.getMemorySpace()) ||
      isConstantSpace(type.getMemorySpace()))
    return emitMismatch(launch.getLoc(), kernel, index)
           << "is " << type << ", but the host can pass only global memory";

  Value buffer = getViewedBuffer(operand);
  std::optional<ArgumentAccess> access = getDeclaredAccess(kernel, index);
  if (auto global = buffer.getDefiningOp<memref::GetGlobalOp>();
      global && access && access->writes &&
      symbols
          .lookupNearestSymbolFrom<memref::GlobalOp>(global,
                                                     global.getNameAttr())
          .getConstant())
    return emitMismatch(launch.getLoc(), kernel, index)
           << "is written, but is given the constant " << global.getNameAttr();

  if (!kernel.getArgAttr(index, LLVM::LLVMDialect::getAlignAttrName()))
    return success();
  int64_t alignment = getDeclaredAlignment(kernel, index);
  if (!llvm::isPowerOf2_64(alignment) || alignment > (1 << 20))
    return emitKind(kernel.getLoc(), Kind::InvalidAlignment)
           << "'llvm.align' is " << alignment
           << ", which is not a power of two up to 2^20";
  int64_t offset = type.getStridesAndOffset().second;
  int64_t width = getStoredBytes(type.getElementType());
  if (ShapedType::isStatic(offset) &&
      offset % alignment * width % alignment != 0)
    return emitMismatch(launch.getLoc(), kernel, index)
           << "must be aligned to " << alignment << " bytes, but starts "
           << offset << " elements of " << width << " bytes into its buffer";
  alignBuffer(buffer, alignment, symbols);
  return success();
}

namespace {
struct CheckContractsPass
    : memplan::impl::CheckContractsPassBase<CheckContractsPass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (module.getOps<gpu::GPUModuleOp>().empty())
      return markAllAnalysesPreserved();

    bool agrees = true;
    ArgumentAccessAnalysis analysis(module);
    module.walk([&](gpu::GPUFuncOp kernel) {
      ++numKernels;
      std::optional<std::string> path = getSourcePath(kernel);
      agrees &= succeeded(path ? checkSource(kernel, *path)
                               : checkBody(kernel, analysis));
    });
    SymbolTableCollection symbols;
    module.walk([&](gpu::LaunchFuncOp launch) {
      auto kernel = symbols.lookupNearestSymbolFrom<gpu::GPUFuncOp>(
          launch, launch.getKernel());
      for (unsigned index = 0; kernel && index < kernel.getNumArguments();
           ++index)
        agrees &= succeeded(checkOperand(launch, kernel, index, symbols));
    });
    if (!agrees)
      signalPassFailure();
  }
};
} // namespace
