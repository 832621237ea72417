//===- Target.cpp - Targets by name, and from JSON ------------------------===//

#include "memplan/Target.h"

#include "memplan/Range/Units.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"

#include <set>

using namespace llvm;
using namespace memplan;

/// The widest load or store of a thread.
static constexpr int64_t kGPUGranule = 16;

/// Both far above any real description. The JSON parser recurses, so text that
/// nests deeper must not reach it.
static constexpr uint64_t kMaxFileBytes = 1 << 20;
static constexpr int kMaxNesting = 32;

static Target getTargetOf(const Chip *chip) {
  if (!chip)
    return {"cpu", {{"workspace"}}};
  return {chip->name.str(),
          {{"workspace", 0, {.granule = kGPUGranule}},
           {"shared",
            3,
            {.granule = kGPUGranule, .capacity = chip->sharedPerBlock}},
           {"constant", 4, {.capacity = chip->constantBytes}}},
          chip};
}

static std::string listChips() {
  return join(map_range(getChips(), [](const Chip &chip) { return chip.name; }),
              ", ");
}

static Error makeKindError(Kind kind, const Twine &message) {
  return createStringError("[" + StringRef(getName(kind)) + "] " + message);
}

namespace {
/// Reads the fields of one JSON object. A field that nobody asks for is a
/// misspelling, which would otherwise drop a limit without a word.
class ObjectReader {
public:
  ObjectReader(const json::Value &value, std::string place)
      : object(value.getAsObject()), place(std::move(place)) {
    if (!object)
      problem = this->place + " must be an object";
  }

  const json::Value *get(StringRef key) {
    known.push_back(key);
    return object ? object->get(key) : nullptr;
  }

  std::optional<StringRef> getString(StringRef key) {
    const json::Value *value = get(key);
    if (value && !value->getAsString())
      refuse(key, "must be a string");
    return value ? value->getAsString() : std::nullopt;
  }

  bool getFlag(StringRef key) {
    const json::Value *value = get(key);
    if (value && !value->getAsBoolean())
      refuse(key, "must be true or false");
    return value && value->getAsBoolean().value_or(false);
  }

  std::optional<int64_t> getSize(StringRef key) {
    const json::Value *value = get(key);
    if (!value || value->getAsInteger())
      return value ? value->getAsInteger() : std::nullopt;
    std::optional<CheckedInt> size =
        parseSize(value->getAsString().value_or(""));
    if (value->getAsNumber() >= 0x1p63 || (size && size->overflowed()))
      refuse(key, "is above 2^63 - 1", Kind::ArithmeticOverflow);
    else if (std::optional<StringRef> text = value->getAsString();
             text && !size)
      refuse(key, explainBadSize(*text));
    else if (!size)
      refuse(key, R"(must be a whole number, or a size such as "64KiB")");
    return size ? size->get() : std::nullopt;
  }

  int64_t getAtLeast(StringRef key, int64_t least, int64_t usual) {
    int64_t size = getSize(key).value_or(usual);
    if (size < least)
      refuse(key, "must be at least " + Twine(least), Kind::InvalidSize);
    return size;
  }

  /// Only the first problem is kept.
  void refuse(StringRef key, const Twine &what, std::optional<Kind> kind = {}) {
    if (!problem.empty())
      return;
    problem = ("'" + key + "' of " + place + " " + what).str();
    problemKind = kind;
  }

  Error finish() {
    if (object)
      for (const auto &field : *object)
        if (!is_contained(known, StringRef(field.first)))
          return createStringError(place + " has an unknown key '" +
                                   field.first.str() + "'; expected " +
                                   join(known, ", "));
    if (problemKind)
      return makeKindError(*problemKind, problem);
    return problem.empty() ? Error::success() : createStringError(problem);
  }

private:
  const json::Object *object;
  std::string place, problem;
  std::optional<Kind> problemKind;
  SmallVector<StringRef> known;
};
} // namespace

static Expected<AddressFormat> readFormat(const json::Value &value,
                                          const std::string &pool) {
  ObjectReader reader(value, "the format of " + pool);
  std::optional<int64_t> bits = reader.getSize("bits");
  std::optional<int64_t> max = reader.getSize("max");
  int64_t unit = reader.getSize("unit").value_or(1);
  int64_t origin = reader.getSize("origin").value_or(0);
  bool isSigned = reader.getFlag("signed");
  bool lastByte = reader.getFlag("last_byte");
  if (bits.has_value() == max.has_value())
    reader.refuse("bits", "or 'max' must be given, and not both");
  if (isSigned && !bits)
    reader.refuse("signed", "needs 'bits'");
  if (bits && (*bits < 1 || *bits > 64))
    reader.refuse("bits", "must be 1 to 64", Kind::InvalidSize);
  if (origin < 0)
    reader.refuse("origin", "is negative", Kind::InvalidSize);
  if (unit <= 0)
    reader.refuse("unit", "must be positive", Kind::InvalidAlignment);
  else if (origin % unit != 0)
    reader.refuse("origin", "must be a multiple of the unit",
                  Kind::InvalidAlignment);
  if (Error error = reader.finish())
    return error;
  AddressFormat format =
      bits ? AddressFormat::ofWidth(*bits, unit, isSigned, origin)
           : AddressFormat{*max, origin, unit};
  format.lastByteOnly = lastByte;
  return format;
}

static bool readOperands(const json::Value &value, PoolDescription &pool) {
  json::Path::Root root;
  return fromJSON(value, pool.operands, root) &&
         all_of(make_second_range(pool.operands),
                [](ArrayRef<int64_t> numbers) {
                  return all_of(numbers,
                                [](int64_t number) { return number >= 0; });
                });
}

static Expected<PoolDescription> readPool(const json::Value &value,
                                          size_t index) {
  std::string place = "pools[" + std::to_string(index) + "]";
  ObjectReader reader(value, place);
  PoolDescription pool{reader.getString("name").value_or("").str(),
                       reader.getSize("space").value_or(0),
                       {.granule = reader.getSize("granule").value_or(1),
                        .base = reader.getSize("base").value_or(0),
                        .capacity = reader.getSize("capacity")}};
  const json::Value *formatValue = reader.get("format");
  pool.cost = reader.getSize("cost");
  if (pool.cost.value_or(0) < 0)
    reader.refuse("cost", "is negative");
  if (const json::Value *operands = reader.get("operands");
      operands && !readOperands(*operands, pool))
    reader.refuse("operands", R"(must be such as {"linalg.matmul": [0, 1]})");
  if (pool.name.empty())
    reader.refuse("name", "is missing");
  if (pool.space < 0 || pool.space > UINT16_MAX)
    reader.refuse("space", "must be 0 to 65535");
  if (Error error = reader.finish())
    return error;
  if (formatValue)
    if (Error error =
            readFormat(*formatValue, place).moveInto(pool.rules.format))
      return error;
  if (std::optional<Violation> violation = checkRules(pool.rules))
    return makeKindError(violation->kind,
                         "pool '" + pool.name + "' " + violation->detail);
  return pool;
}

/// The target's own pools replace those that it has by default in their spaces.
static Error readPools(const json::Array &values, Target &target) {
  std::vector<PoolDescription> pools;
  for (auto [index, value] : enumerate(values))
    if (Error error = readPool(value, index).moveInto(pools.emplace_back()))
      return error;
  erase_if(target.pools, [&](const PoolDescription &standard) {
    return any_of(pools, [&](const PoolDescription &own) {
      return own.space == standard.space;
    });
  });
  append_range(target.pools, pools);
  StringSet<> names;
  for (const PoolDescription &pool : target.pools)
    if (!names.insert(pool.name).second)
      return createStringError("two pools are named '" + pool.name + "'");
  return Error::success();
}

static Error readCompute(const json::Value &value, Target &target) {
  const json::Array *names = value.getAsArray();
  if (!names || names->empty() || target.chip)
    return createStringError("'compute' of the target must be an array of "
                             "pools' names, and cannot go with 'chip'");
  for (const json::Value &name : *names) {
    auto pool = find_if(target.pools, [&](const PoolDescription &it) {
      return name.getAsString() == it.name;
    });
    if (pool == target.pools.end())
      return createStringError(
          formatv("'compute' of the target names {0}, which is no pool", name));
    pool->isCompute = true;
  }
  return Error::success();
}

static Error checkOperands(const Target &target) {
  std::set<std::pair<StringRef, int64_t>> taken;
  for (const PoolDescription &pool : target.pools)
    for (const auto &[op, numbers] : pool.operands)
      for (int64_t number : numbers)
        if (!pool.isCompute || !taken.emplace(op, number).second)
          return createStringError(
              formatv("pool '{0}' cannot take operand {1} of '{2}': {3}",
                      pool.name, number, op,
                      pool.isCompute ? "it is given twice"
                                     : "the pool is not in 'compute'"));
  return Error::success();
}

static Error readDma(const json::Value &value, DmaEngine &dma) {
  ObjectReader reader(value, "'dma'");
  dma = {reader.getAtLeast("bytes_per_cycle", 1, dma.bytesPerCycle),
         reader.getAtLeast("latency", 0, dma.latency),
         reader.getAtLeast("max_bytes", 1, dma.maxBytes),
         reader.getAtLeast("max_rank", 1, dma.maxRank),
         reader.getAtLeast("max_stride", 1, dma.maxStride),
         reader.getAtLeast("alignment", 1, dma.alignment)};
  return reader.finish();
}

static Error checkAlignment(const Target &target) {
  int64_t alignment = target.dma.value_or(DmaEngine()).alignment;
  for (const PoolDescription &pool : target.pools)
    if (pool.rules.granule % alignment != 0 || pool.rules.base % alignment != 0)
      return createStringError(
          formatv("the granule and the base of pool '{0}' must be multiples of "
                  "the DMA's alignment, {1}",
                  pool.name, alignment));
  return Error::success();
}

bool Target::hasComputePools() const {
  return std::ranges::any_of(pools, &PoolDescription::isCompute);
}

static bool nestsTooDeeply(StringRef json) {
  int depth = 0;
  bool inString = false;
  for (size_t index = 0; index < json.size() && depth <= kMaxNesting; ++index) {
    char letter = json[index];
    if (letter == '"')
      inString = !inString;
    else if (inString)
      index += letter == '\\';
    else
      depth +=
          StringRef("[{").contains(letter) - StringRef("]}").contains(letter);
  }
  return depth > kMaxNesting;
}

Expected<Target> memplan::parseTarget(StringRef json) {
  if (nestsTooDeeply(json))
    return createStringError("the text nests deeper than " +
                             Twine(kMaxNesting) + " levels");
  Expected<json::Value> root = json::parse(json);
  if (!root)
    return root.takeError();
  ObjectReader reader(*root, "the target");
  std::optional<StringRef> name = reader.getString("name");
  std::optional<StringRef> chip = reader.getString("chip");
  const json::Value *pools = reader.get("pools");
  const json::Value *compute = reader.get("compute"), *dma = reader.get("dma");
  int64_t tileMultiple = reader.getAtLeast("tile_multiple", 1, 1);
  if (chip && !findChip(*chip))
    reader.refuse("chip", "must be one of " + listChips());
  if (!pools || !pools->getAsArray())
    reader.refuse("pools", "must be an array");
  if (Error error = reader.finish())
    return error;

  Target target = getTargetOf(findChip(chip.value_or("")));
  target.name = name.value_or(chip.value_or("custom"));
  if (Error error = readPools(*pools->getAsArray(), target))
    return error;
  target.tileMultiple = tileMultiple;
  if (Error error = joinErrors(
          compute ? readCompute(*compute, target) : Error::success(),
          dma ? readDma(*dma, target.dma.emplace()) : Error::success()))
    return error;
  if (Error error = joinErrors(checkOperands(target), checkAlignment(target)))
    return error;
  return target;
}

static Expected<Target> readTargetFile(StringRef path) {
  sys::fs::file_status status;
  if (std::error_code code = sys::fs::status(path, status))
    return errorCodeToError(code);
  if (!sys::fs::is_regular_file(status) || status.getSize() > kMaxFileBytes)
    return createStringError("a target must be a file of at most 1 MiB");
  auto file = MemoryBuffer::getFile(path);
  if (!file)
    return errorCodeToError(file.getError());
  return parseTarget((*file)->getBuffer());
}

Expected<Target> memplan::loadTarget(StringRef nameOrPath) {
  if (nameOrPath == "cpu" || findChip(nameOrPath))
    return getTargetOf(findChip(nameOrPath));
  if (!nameOrPath.ends_with(".json"))
    return createStringError("unknown target '" + nameOrPath +
                             "'; expected cpu, " + listChips() +
                             ", or a .json file");
  Expected<Target> target = readTargetFile(nameOrPath);
  if (!target)
    return createStringError(toString(target.takeError()) + " (in '" +
                             nameOrPath + "')");
  return target;
}
