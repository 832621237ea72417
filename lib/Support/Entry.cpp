//===- Entry.cpp - Which function a module is about -----------------------===//

#include "Support/Entry.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace memplan;

static std::string listNames(ArrayRef<func::FuncOp> functions) {
  constexpr size_t kMostListed = 8;
  std::string names;
  for (func::FuncOp function : functions.take_front(kMostListed))
    names += (names.empty() ? "@" : ", @") + function.getSymName().str();
  if (functions.size() > kMostListed)
    names += " and " + std::to_string(functions.size() - kMostListed) + " more";
  return names;
}

static llvm::Expected<func::FuncOp> findFunction(ModuleOp module,
                                                 StringRef name) {
  name.consume_front("@");
  SmallVector<func::FuncOp> defined, candidates;
  for (func::FuncOp function : module.getOps<func::FuncOp>()) {
    if (function.isExternal())
      continue;
    if (function.getSymName() == name)
      return function;
    defined.push_back(function);
    if (function.isPublic())
      candidates.push_back(function);
  }
  if (defined.empty())
    return llvm::createStringError("the module defines no func.func");
  if (candidates.empty())
    candidates = defined;
  if (!name.empty())
    return llvm::createStringError("the module defines no function @" + name +
                                   "; it has " + listNames(candidates));

  for (func::FuncOp function : candidates)
    if (candidates.size() == 1 || function.getSymName() == "main")
      return function;
  return llvm::createStringError("the entry could be any of " +
                                 listNames(candidates) +
                                 "; name one with the 'entry' option");
}

llvm::Expected<SmallVector<func::FuncOp>>
memplan::findEntries(ModuleOp module, StringRef names) {
  SmallVector<StringRef> parts = {names};
  if (!module.lookupSymbol(names))
    parts = llvm::to_vector(llvm::split(names, ','));
  SmallVector<func::FuncOp> entries;
  for (StringRef name : parts) {
    llvm::Expected<func::FuncOp> entry = findFunction(module, name.trim());
    if (!entry)
      return entry.takeError();
    if (!llvm::is_contained(entries, *entry))
      entries.push_back(*entry);
  }
  return entries;
}

llvm::Expected<func::FuncOp> memplan::findEntry(ModuleOp module,
                                                StringRef names) {
  auto entries = findEntries(module, names);
  if (!entries)
    return entries.takeError();
  return entries->front();
}
