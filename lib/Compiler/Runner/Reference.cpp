//===- Reference.cpp - A program's results, without MemPlan ---------------===//
//
// The reference must not share the product's mistakes, so it has its own
// pipeline and MLIR's own calling convention. Every temporary is an allocation
// that is never freed.
//
//===----------------------------------------------------------------------===//

#include "Compiler/Runner/Reference.h"

#include "Backend/Host/HostObject.h"
#include "Backend/Host/HostProgram.h"
#include "Backend/Host/MemRefs.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Pass/PassRegistry.h"
#include "llvm/IR/IRBuilder.h"

#include <deque>
#include <mutex>

using namespace mlir;
using namespace memplan;

static constexpr StringLiteral kToBuffers =
    "func.func(tosa-to-scf,tosa-to-linalg-named,tosa-to-linalg,"
    "tosa-to-arith{include-apply-rescale},tosa-to-tensor),tosa-to-mlprogram,"
    "symbol-dce,convert-elementwise-to-linalg,canonicalize,"
    "one-shot-bufferize{bufferize-function-boundaries "
    "allow-return-allocs-from-loops "
    "function-boundary-type-conversion=identity-layout-map},canonicalize,"
    "linalg-generalize-named-ops";

static constexpr StringLiteral kToLLVM =
    "expand-realloc,bufferization-lower-deallocations,"
    "convert-bufferization-to-memref,convert-linalg-to-loops,scf-forall-to-for,"
    "convert-complex-to-standard,func.func(lower-vector-mask,"
    "lower-vector-multi-reduction),lower-affine,convert-vector-to-scf,"
    "memref-expand,expand-strided-metadata,lower-affine,arith-expand,"
    "math-expand-ops{ops=clampf},"
    "convert-math-to-funcs{min-width-of-fpowi-exponent=33},"
    "convert-vector-to-llvm,convert-scf-to-cf,convert-math-to-llvm,"
    "convert-math-to-libm,convert-to-llvm,reconcile-unrealized-casts";

/// The entry may be called `main`, or like a function of the C library.
static constexpr StringLiteral kEntryName = "memplan_reference";
static constexpr StringLiteral kCallerName = "memplan_call_reference";

static LogicalResult runStock(ModuleOp module, StringRef pipeline) {
  static std::once_flag once;
  std::call_once(once, [] { registerAllPasses(); });
  PassManager pm(module.getContext());
  return success(succeeded(parsePassPipeline(pipeline, pm)) &&
                 succeeded(pm.run(module)));
}

/// LLVM is slow to write large constants, so they stay in this process.
static LogicalResult
externalizeWeights(ModuleOp module,
                   std::vector<std::unique_ptr<std::string>> &storage,
                   llvm::StringMap<const void *> &symbols) {
  constexpr int64_t mostInlineElements = 256;
  for (auto global : module.getOps<LLVM::GlobalOp>()) {
    auto value = dyn_cast_if_present<ElementsAttr>(global.getValueOrNull());
    if (!value || value.getNumElements() <= mostInlineElements)
      continue;
    FailureOr<std::string> bytes = packSegment(
        {value.getNumElements() * getStoredBytes(value.getElementType()),
         {{0, value, global.getLoc()}}});
    if (failed(bytes))
      return failure();
    storage.push_back(std::make_unique<std::string>(std::move(*bytes)));
    symbols[global.getName()] = storage.back()->data();
    global.removeValueAttr();
    global.removeAlignmentAttr();
    global.setLinkage(LLVM::Linkage::External);
  }
  return success();
}

/// Adds `void caller(void **parameters, void **results)`.
static void addCaller(llvm::Module &module, size_t resultCount) {
  llvm::Function *entry = module.getFunction(kEntryName);
  llvm::IRBuilder<> builder(module.getContext());
  llvm::Type *pointer = builder.getPtrTy();
  auto *caller = llvm::Function::Create(
      llvm::FunctionType::get(builder.getVoidTy(), {pointer, pointer}, false),
      llvm::Function::ExternalLinkage, kCallerName, module);
  builder.SetInsertPoint(
      llvm::BasicBlock::Create(module.getContext(), "", caller));
  auto getSlot = [&](unsigned array, uint64_t index) {
    return builder.CreateLoad(
        pointer,
        builder.CreateConstGEP1_64(pointer, caller->getArg(array), index));
  };

  SmallVector<llvm::Value *> operands;
  for (llvm::Argument &parameter : entry->args())
    operands.push_back(builder.CreateLoad(parameter.getType(),
                                          getSlot(0, parameter.getArgNo())));
  llvm::CallInst *call = builder.CreateCall(entry, operands);
  call->setIsNoInline();
  for (unsigned index = 0; index < resultCount; ++index)
    builder.CreateStore(
        resultCount == 1 ? call : builder.CreateExtractValue(call, index),
        getSlot(1, index));
  builder.CreateRetVoid();
}

namespace {
/// A ranked memref as MLIR passes it: two pointers and an offset, then the
/// sizes, then the strides.
class Descriptor {
public:
  explicit Descriptor(Array &array)
      : rank(array.shape.size()), words(3 + 2 * rank) {
    words[0] = words[1] = reinterpret_cast<int64_t>(array.bytes.data());
    llvm::copy(array.shape, words.begin() + 3);
    for (int64_t dim = rank - 1, stride = 1; dim >= 0; --dim) {
      words[3 + rank + dim] = stride;
      stride *= array.shape[dim];
    }
  }

  MutableArrayRef<int64_t> getWords() { return words; }

  /// Makes `array` a dense copy of what this describes.
  void copyTo(Array &array) const {
    array.shape = ArrayRef(words).slice(3, rank);
    array.bytes.clear();
    append(array, 0, words[2]);
  }

private:
  void append(Array &array, int64_t dim, int64_t element) const {
    int width = array.element.bytes;
    if (dim == rank)
      array.bytes.append(
          reinterpret_cast<const char *>(words[1]) + element * width, width);
    for (int64_t i = 0; dim < rank && i < array.shape[dim]; ++i)
      append(array, dim + 1, element + i * words[3 + rank + dim]);
  }

  int64_t rank;
  std::vector<int64_t> words;
};
} // namespace

static void callEntry(const LoadedObject &code, FunctionType type,
                      std::vector<Array> &arguments,
                      std::vector<Array> &results) {
  std::deque<Descriptor> passed, returned;
  std::vector<void *> parameters, slots;
  for (auto [array, declared] : llvm::zip(arguments, type.getInputs())) {
    if (!isa<ShapedType>(declared))
      parameters.push_back(array.bytes.data());
    else
      for (int64_t &word : passed.emplace_back(array).getWords())
        parameters.push_back(&word);
  }
  for (auto [array, declared] : llvm::zip(results, type.getResults()))
    slots.push_back(isa<ShapedType>(declared)
                        ? static_cast<void *>(
                              returned.emplace_back(array).getWords().data())
                        : array.bytes.data());

  code.getEntry<void (*)(void **, void **)>()(parameters.data(), slots.data());
  auto next = returned.begin();
  for (auto [array, declared] : llvm::zip(results, type.getResults()))
    if (isa<ShapedType>(declared))
      next++->copyTo(array);
}

llvm::Error Reference::run(std::vector<Array> &arguments,
                           std::vector<Array> &results) const {
  return runUntrusted([&] { callEntry(code, type, arguments, results); });
}

std::optional<Reference> Reference::compile(ModuleOp source, StringRef name,
                                            bool widensSums) {
  OwningOpRef<ModuleOp> module = source.clone();
  SymbolTable table(*module);
  auto entry = table.lookup<func::FuncOp>(name);
  Reference reference;
  reference.type = entry.getFunctionType();
  for (auto [index, argument] : llvm::enumerate(reference.type.getInputs()))
    if (isa<TensorType>(argument))
      entry.setArgAttr(index, "bufferization.writable",
                       BoolAttr::get(source.getContext(), false));
  if (failed(table.rename(entry, kEntryName)) ||
      failed(runStock(*module, kToBuffers)))
    return std::nullopt;
  if (widensSums)
    widenSums(*module);

  llvm::StringMap<const void *> symbols;
  if (failed(runStock(*module, kToLLVM)) ||
      failed(externalizeWeights(*module, reference.weights, symbols)))
    return std::nullopt;
  std::unique_ptr<Backend> backend = createHostBackend(*module, "native");
  if (!backend)
    return std::nullopt;
  addCaller(backend->getModule(), reference.type.getNumResults());
  FailureOr<std::string> object = emitHostObject(*backend, HostWork::Reference);
  if (failed(object))
    return std::nullopt;

  llvm::Expected<LoadedObject> code =
      LoadedObject::load(*object, kCallerName, symbols);
  if (!code) {
    emitError(source.getLoc()) << toString(code.takeError());
    return std::nullopt;
  }
  reference.code = std::move(*code);
  return reference;
}
