//===- Records.cpp - Reading what earlier stages recorded -----------------===//

#include "Dialect/Records.h"

using namespace mlir;
using namespace memplan;

const Chip *memplan::getChip(Operation *op) {
  for (; op; op = op->getParentOp())
    if (StringAttr name = kChipAttr.get(op))
      return findChip(name);
  return nullptr;
}

static int64_t getNumber(DictionaryAttr record, StringRef key) {
  auto number = record.getAs<IntegerAttr>(key);
  return number ? number.getValue().trySExtValue().value_or(0) : 0;
}

static StringRef getText(DictionaryAttr record, StringRef key) {
  auto text = record.getAs<StringAttr>(key);
  return text ? text.getValue() : "";
}

ShrinkAttr memplan::readShrinkRecord(Attribute stored) {
  auto record = dyn_cast_if_present<DictionaryAttr>(stored);
  if (!record)
    return dyn_cast_if_present<ShrinkAttr>(stored);
  auto list = record.getAs<ArrayAttr>("steps");
  if (!list || !llvm::all_of(list, llvm::IsaPred<DictionaryAttr>))
    return {};
  MLIRContext *context = stored.getContext();
  SmallVector<SavingAttr> steps;
  for (auto step : list.getAsRange<DictionaryAttr>())
    steps.push_back(SavingAttr::get(context, getText(step, "technique"),
                                    getNumber(step, "saved_bytes"),
                                    getNumber(step, "extra_operations"),
                                    getNumber(step, "extra_multiply_adds")));
  return ShrinkAttr::get(context, getNumber(record, "before"), steps);
}

PlacementAttr memplan::readPlacementRecord(Attribute stored) {
  auto record = dyn_cast<DictionaryAttr>(stored);
  if (!record)
    return dyn_cast<PlacementAttr>(stored);
  std::optional<MemoryLevel> memory =
      symbolizeMemoryLevel(getText(record, "memory"));
  if (!memory)
    return {};
  return PlacementAttr::get(stored.getContext(), getText(record, "operand"),
                            *memory, getText(record, "reason"));
}
