//===- Processor.cpp - The processor that host code is for ----------------===//

#include "Backend/Host/Processor.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/SubtargetFeature.h"

#include <mutex>

using namespace llvm;
using namespace memplan;

void memplan::initializeTargets() {
  static std::once_flag once;
  std::call_once(once, [] {
    InitializeAllTargetInfos();
    InitializeAllTargets();
    InitializeAllTargetMCs();
    InitializeAllAsmPrinters();
    InitializeAllAsmParsers();
  });
}

Expected<Processor> Processor::lookUp(StringRef tripleName, StringRef name) {
  initializeTargets();
  Triple host(sys::getProcessTriple());
  Processor processor;
  Triple &triple = processor.triple =
      tripleName.empty() ? host : Triple(Triple::normalize(tripleName));
  std::string why;
  const Target *target = TargetRegistry::lookupTarget(triple, why);
  if (!target)
    return createStringError("LLVM knows no triple '" + tripleName + "'");
  if (!triple.isLittleEndian() || !triple.isOSBinFormatELF() ||
      !(triple.isX86() || triple.isARM() || triple.isThumb() ||
        triple.isAArch64() || triple.isRISCV()))
    return createStringError("'" + tripleName +
                             "' is not a little-endian Arm, RISC-V or x86 "
                             "triple with ELF objects");

  SubtargetFeatures features;
  processor.name = name;
  if (name == "native" && triple.getArch() == host.getArch()) {
    processor.name = sys::getHostCPUName();
    for (const auto &[feature, isPresent] : sys::getHostCPUFeatures())
      features.AddFeature(feature, isPresent);
  } else if (name == "generic" && triple.isRISCV()) {
    // As for C compilers: with multiplication and short instructions, and under
    // an operating system with all of "G".
    processor.name = triple.isArch32Bit() ? "generic-rv32" : "generic-rv64";
    features =
        SubtargetFeatures(processor.isBareMetal() ? "+m,+c" : "+m,+a,+f,+d,+c");
  }
  processor.features = features.getString();
  processor.subtarget.reset(target->createMCSubtargetInfo(triple, "", ""));
  if (!processor.subtarget->isCPUStringValid(processor.name))
    return createStringError(
        "LLVM knows no processor called '" + name + "' for " + triple.str() +
        (tripleName.empty() ? "; --triple names another family" : ""));
  processor.subtarget.reset(target->createMCSubtargetInfo(
      triple, processor.name, processor.features));
  return processor;
}

bool Processor::has(StringRef feature) const {
  return any_of(
      subtarget->getEnabledProcessorFeatures(),
      [&](const SubtargetFeatureKV &it) { return it.Key == feature; });
}
