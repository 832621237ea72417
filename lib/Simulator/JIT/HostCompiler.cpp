//===- HostCompiler.cpp - Compiles translated kernels with ORC ------------===//

#include "Simulator/JIT/HostCompiler.h"

#include "Simulator/Engine/Half.h"

#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/CompileUtils.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace memplan::sim;

/// Code for a host without bfloat instructions calls this, which libgcc lacks
/// before version 13. The result is the low half of a float register.
static float truncateToBFloat(float value) {
  return bit_cast<float>(uint32_t{floatToBFloat(value)});
}

HostCompiler::~HostCompiler() = default;

Expected<std::unique_ptr<HostCompiler>> HostCompiler::create() {
  InitializeNativeTarget();
  InitializeNativeTargetAsmPrinter();
  auto host = orc::JITTargetMachineBuilder::detectHost();
  if (!host)
    return host.takeError();
  host->setRelocationModel(Reloc::PIC_).setCodeModel(CodeModel::Small);
  std::unique_ptr<HostCompiler> compiler(new HostCompiler);
  for (Tier tier : {Tier::Quick, Tier::Optimized}) {
    host->setCodeGenOptLevel(tier == Tier::Quick ? CodeGenOptLevel::None
                                                 : CodeGenOptLevel::Less);
    if (Error error =
            host->createTargetMachine().moveInto(compiler->machines[tier]))
      return error;
  }
  if (Error error = orc::LLJITBuilder()
                        .setJITTargetMachineBuilder(*host)
                        .create()
                        .moveInto(compiler->jit))
    return error;
  if (Error error =
          compiler->jit->getMainJITDylib().define(orc::absoluteSymbols(
              {{compiler->jit->mangleAndIntern("__truncsfbf2"),
                orc::ExecutorSymbolDef::fromPtr(&truncateToBFloat)}})))
    return error;
  return compiler;
}

Expected<Entry> HostCompiler::compile(const Function &function, Tier tier) {
  std::unique_ptr<Module> module = CloneModule(*function.getParent());
  TargetMachine &machine = *machines[tier];
  module->setTargetTriple(machine.getTargetTriple());
  module->setDataLayout(machine.createDataLayout());
  Function *copy = module->getFunction(function.getName());
  std::string name = concat("kernel.", functions++);
  copy->setName(name);
  // A site's accesses share one address, which leaves the others' unused.
  for (BasicBlock &block : reverse(*copy))
    for (Instruction &op : make_early_inc_range(reverse(block)))
      if (isInstructionTriviallyDead(&op))
        op.eraseFromParent();

  std::string problems;
  if (raw_string_ostream stream(problems); verifyFunction(*copy, &stream))
    return createStringError("invalid code: " + problems);
  auto object = orc::SimpleCompiler(machine)(*module);
  if (!object)
    return object.takeError();
  if (Error error = jit->addObjectFile(std::move(*object)))
    return error;
  auto symbol = jit->lookup(name);
  if (!symbol)
    return symbol.takeError();
  return symbol->toPtr<Entry>();
}
