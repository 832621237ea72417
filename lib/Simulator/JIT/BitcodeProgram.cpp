//===- BitcodeProgram.cpp - A module of NVPTX bitcode ---------------------===//
//
// A kernel is read and translated when it is asked for, and compiled when it is
// launched: quickly at first, and again with care once it proves to be long.
//
//===----------------------------------------------------------------------===//

#include "Simulator/Engine/Scheduler.h"
#include "Simulator/JIT/HostCompiler.h"
#include "Simulator/JIT/Translate.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Support/Allocator.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;
using namespace memplan;
using namespace memplan::sim;

namespace {
class BitcodeKernel final : public Kernel {
public:
  BitcodeKernel(Translation translation, HostCompiler &compiler,
                Scratch &scratch)
      : translation(std::move(translation)), compiler(compiler),
        scratch(scratch) {}

  const Signature &getSignature() const override {
    return translation.signature;
  }
  MaybeFault run(const Launch &launch,
                 std::span<const runtime::SharedRange> sharedBuffers,
                 const DeviceView &device, Counters &counters) override;

private:
  MaybeFault compileFor(double expectedWork);

  Translation translation;
  HostCompiler &compiler;
  Scratch &scratch;
  Entry entry = nullptr;
  Tier tier = Tier::Quick;
  /// Of earlier launches.
  uint64_t pastWork = 0;
};

class BitcodeProgram final : public Program {
public:
  Error load(std::string_view image);
  runtime::Result<Kernel *> getKernel(const std::string &name) override;
  const std::map<std::string, Span> &getVariables() const override {
    return variables;
  }

private:
  Error allocateVariables();
  bool store(const Constant &value, char *to) const;
  Expected<Translation> translate(Function &function) const;

  LLVMContext context;
  std::unique_ptr<Module> module;
  std::unique_ptr<HostCompiler> compiler;
  Scratch scratch;
  BumpPtrAllocator storage;
  std::map<std::string, Span> variables;
  StringMap<std::unique_ptr<BitcodeKernel>> kernels;
};
} // namespace

MaybeFault BitcodeKernel::compileFor(double expectedWork) {
  // Optimising takes about as long as quick code takes over this much work.
  constexpr double kWorkWorthOptimizing = 2e6;
  bool isLong = expectedWork > kWorkWorthOptimizing;
  if (entry && (tier == Tier::Optimized || !isLong))
    return std::nullopt;
  tier = isLong ? Tier::Optimized : Tier::Quick;
  if (Error error =
          compiler.compile(*translation.function, tier).moveInto(entry))
    return Fault{cu::Result::NotSupported,
                 "[not-simulated] " + toString(std::move(error))};
  return std::nullopt;
}

MaybeFault
BitcodeKernel::run(const Launch &launch,
                   std::span<const runtime::SharedRange> sharedBuffers,
                   const DeviceView &device, Counters &counters) {
  Scheduler scheduler(translation.code, launch, sharedBuffers, device, counters,
                      scratch);
  uint64_t width = launch.grid[0], area = width * launch.grid[1];
  uint64_t blocks = area * launch.grid[2];
  for (uint64_t done = 0; done < blocks; ++done) {
    double workInBlock =
        done ? 1.0 * scheduler.getWork() / done : launch.getBlockSize();
    if (MaybeFault fault = compileFor(pastWork + workInBlock * blocks))
      return fault;
    Dim3 block{static_cast<uint32_t>(done % width),
               static_cast<uint32_t>(done % area / width),
               static_cast<uint32_t>(done / area)};
    if (MaybeFault fault = scheduler.runBlock(entry, block))
      return fault;
  }
  pastWork += scheduler.getWork();
  return std::nullopt;
}

/// Writes `value` over zeros. False for a kind of constant that is unknown.
bool BitcodeProgram::store(const Constant &value, char *to) const {
  const DataLayout &layout = module->getDataLayout();
  Type *type = value.getType();
  if (value.isNullValue() || isa<UndefValue>(value))
    return true;
  if (auto *data = dyn_cast<ConstantDataSequential>(&value)) {
    copy(data->getRawDataValues(), to);
    return true;
  }
  if (isa<ConstantAggregate>(value)) {
    auto *record = dyn_cast<StructType>(type);
    return all_of(value.operands(), [&](const Use &part) {
      uint64_t index = part.getOperandNo();
      uint64_t offset =
          record ? layout.getStructLayout(record)->getElementOffset(index)
                 : layout.getTypeAllocSize(part->getType()) * index;
      return store(*cast<Constant>(part), to + offset);
    });
  }
  if (!isa<ConstantInt, ConstantFP>(value) || type->isVectorTy())
    return false;
  APInt bits = type->isIntegerTy()
                   ? value.getUniqueInteger()
                   : cast<ConstantFP>(value).getValue().bitcastToAPInt();
  std::memcpy(to, bits.getRawData(), layout.getTypeStoreSize(type));
  return true;
}

Error BitcodeProgram::allocateVariables() {
  for (GlobalVariable &variable : module->globals()) {
    if (variable.getAddressSpace() == kSharedSpace ||
        variable.isDeclaration() || variable.getName().starts_with("llvm."))
      continue;
    if (!variable.hasName())
      variable.setName("unnamed");
    uint64_t bytes =
        module->getDataLayout().getTypeAllocSize(variable.getValueType());
    auto *data = static_cast<char *>(storage.Allocate(
        bytes + 1, std::max(variable.getAlign().valueOrOne(), Align(32))));
    std::memset(data, 0, bytes);
    if (!store(*variable.getInitializer(), data))
      return createStringError("the initial value of '" + variable.getName() +
                               "' holds an address");
    variables[variable.getName().str()] = {toAddress(data), bytes};
  }
  return Error::success();
}

Error BitcodeProgram::load(std::string_view image) {
  if (Error error = getOwningLazyBitcodeModule(
                        MemoryBuffer::getMemBufferCopy(image), context)
                        .moveInto(module))
    return error;
  if (module->getTargetTriple().getArch() != Triple::nvptx64 ||
      module->getDataLayout().getPointerSizeInBits(kSharedSpace) != 64)
    return createStringError("the bitcode is not for nvptx64 with 64-bit "
                             "pointers");
  if (Error error = HostCompiler::create().moveInto(compiler))
    return error;
  return allocateVariables();
}

Expected<Translation> BitcodeProgram::translate(Function &function) const {
  Expected<Translation> kernel = extractKernel(function, variables);
  if (!kernel)
    return kernel;
  if (Error error = lowerInlinePTX(*kernel->function))
    return error;
  if (Error error = lowerSpecialRegisters(*kernel))
    return error;
  lowerMath(*kernel->function);
  if (Error error = instrument(*kernel, findSites(*kernel)))
    return error;
  return kernel;
}

runtime::Result<Kernel *> BitcodeProgram::getKernel(const std::string &name) {
  Function *function = module->getFunction(name);
  if (!function || function->isDeclaration() ||
      function->getCallingConv() != CallingConv::PTX_Kernel)
    return static_cast<Kernel *>(nullptr);
  std::unique_ptr<BitcodeKernel> &kernel = kernels[name];
  if (kernel)
    return kernel.get();
  Expected<Translation> translation = translate(*function);
  if (!translation)
    return runtime::Status("not-simulated",
                           concat("kernel '", name, "' has ",
                                  toString(translation.takeError()),
                                  ", which the simulator does not support"));
  kernel = std::make_unique<BitcodeKernel>(std::move(*translation), *compiler,
                                           scratch);
  return kernel.get();
}

static runtime::Result<std::unique_ptr<Program>>
loadBitcodeProgram(std::string_view image) {
  auto program = std::make_unique<BitcodeProgram>();
  if (Error error = program->load(image))
    return runtime::Status("not-simulated", toString(std::move(error)));
  return std::unique_ptr<Program>(std::move(program));
}

const runtime::Driver &sim::getDriver() {
  return getDriver(loadBitcodeProgram);
}
