//===- Tuning.cpp - The tiles that were measured to be fastest ------------===//

#include "Backend/CUDA/Tile/Emit/Tuning.h"

#include "Support/Files.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace memplan::tile;
namespace json = llvm::json;

namespace memplan::tile {
// NOLINTBEGIN(misc-use-internal-linkage): found by argument-dependent lookup
bool fromJSON(const json::Value &value, TunedTile &tile, json::Path path) {
  json::ObjectMapper fields(value, path);
  return fields && fields.map("kernel", tile.kernel) &&
         fields.map("element", tile.element) && fields.map("rows", tile.rows) &&
         fields.map("columns", tile.columns);
}

bool fromJSON(const json::Value &value, Tuning &tuning, json::Path path) {
  json::ObjectMapper fields(value, path);
  return fields && fields.map("chip", tuning.chip) &&
         fields.map("tiles", tuning.tiles);
}
// NOLINTEND(misc-use-internal-linkage)
} // namespace memplan::tile

llvm::Expected<Tuning> Tuning::load(StringRef path, StringRef chip) {
  if (path.empty())
    return Tuning();
  // The parser recurses, so the brackets are limited too.
  constexpr int64_t kMostBytes = 1 << 20, kMostBrackets = 2000;
  llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> file =
      readFile(path, kMostBytes);
  if (!file)
    return file.takeError();
  *file = prepareForParsing(std::move(*file));
  StringRef text = (*file)->getBuffer();
  if (text.count('[') + text.count('{') > kMostBrackets)
    return llvm::createFileError(
        path, llvm::createStringError("it has too many entries"));
  llvm::Expected<Tuning> tuning = json::parse<Tuning>(text, "the table");
  if (!tuning)
    return llvm::createFileError(path, tuning.takeError());
  if (tuning->chip != chip)
    return llvm::createFileError(
        path, llvm::createStringError("it was measured for " + tuning->chip +
                                      ", and the target is " + chip));
  return tuning;
}

const TunedTile *Tuning::find(StringRef kernel, Type element) const {
  for (const TunedTile &tile : tiles)
    if (tile.kernel == kernel &&
        tile.element == llvm::formatv("{0}", element).str())
      return &tile;
  return nullptr;
}
