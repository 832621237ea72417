//===- FreestandingObject.cpp - An object, its stack and its size ---------===//

#include "Backend/Host/HostObject.h"
#include "Dialect/Diagnostics.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Object/ObjectFile.h"

#include <map>

using namespace mlir;
using namespace memplan;

/// What is allowed for a function of the compiler's or the C library's, which
/// we never see: `memcpy` and arithmetic helpers, or libm's.
static constexpr int64_t kHelperStack = 128, kLibraryStack = 1024;
/// A return address, and the red zone below the stack pointer.
static constexpr int64_t kX86Call = 8, kX86RedZone = 128;

namespace {
/// Finds the deepest chain of calls.
struct StackBound {
  /// Nothing, if a frame's size is not static, or a function calls itself.
  std::optional<int64_t> of(llvm::Function &function);

  const Backend &backend;
  int64_t perCall, library;
  std::map<llvm::Function *, std::optional<int64_t>> known;
};
} // namespace

std::optional<int64_t> StackBound::of(llvm::Function &function) {
  if (function.isDeclaration())
    return library;
  if (auto [entry, isNew] = known.try_emplace(&function); !isNew)
    return entry->second;
  int64_t deepest = library;
  for (llvm::Instruction &op : llvm::instructions(function)) {
    if (auto *slot = dyn_cast<llvm::AllocaInst>(&op);
        slot && !slot->isStaticAlloca())
      return std::nullopt;
    auto *call = dyn_cast<llvm::CallBase>(&op);
    if (!call || call->isInlineAsm())
      continue;
    auto *callee = dyn_cast<llvm::Function>(
        call->getCalledOperand()->stripPointerCastsAndAliases());
    std::optional<int64_t> bytes = callee ? of(*callee) : std::nullopt;
    if (!bytes)
      return std::nullopt;
    deepest = std::max(deepest, *bytes);
  }
  return known[&function] =
             perCall + backend.frames.lookup(function.getName()) + deepest;
}

FailureOr<FreestandingObject>
memplan::emitFreestandingObject(Backend &backend, const Processor &processor,
                                StringRef entry, StringRef weightsSection) {
  llvm::Module &module = backend.getModule();
  for (llvm::GlobalVariable &global : module.globals())
    if (global.isConstant() && !weightsSection.empty())
      global.setSection(weightsSection);
  for (llvm::Function &function : module) {
    if (function.isDeclaration())
      continue;
    function.addFnAttr("warn-stack-size", "0");
    function.setDoesNotThrow();
    if (processor.isBareMetal())
      function.addFnAttr(llvm::Attribute::OptimizeForSize);
  }
  FailureOr<std::string> bytes = emitHostObject(backend, HostWork::Model);
  if (failed(bytes))
    return failure();

  FreestandingObject result{std::move(*bytes)};
  auto object = llvm::cantFail(
      llvm::object::ObjectFile::createObjectFile({result.bytes, ""}));
  for (const llvm::object::SectionRef &section : object->sections())
    result.codeBytes += section.isText() ? section.getSize() : 0;
  int64_t library = kHelperStack;
  for (const llvm::object::SymbolRef &symbol : object->symbols()) {
    StringRef name = llvm::cantFail(symbol.getName());
    if ((llvm::cantFail(symbol.getFlags()) &
         llvm::object::SymbolRef::SF_Undefined) &&
        !name.empty() && !name.starts_with("_") && !name.starts_with("mem"))
      library = kLibraryStack;
  }

  bool isX86 = processor.triple.isX86();
  std::optional<int64_t> stack = StackBound{backend, isX86 ? kX86Call : 0,
                                            library + (isX86 ? kX86RedZone : 0)}
                                     .of(*module.getFunction(entry));
  if (!stack)
    return emitKind(backend.getLoc(), Kind::Unsupported)
           << "an object's stack needs a bound, and this program calls itself "
              "or allocates on the stack as it goes";
  result.stackBytes = *stack;
  return result;
}
