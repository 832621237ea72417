//===- Text.cpp - A plan for a terminal -----------------------------------===//

#include "Report/Occupancy.h"
#include "memplan/Range/Units.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace memplan;
using llvm::raw_ostream;
using llvm::StringRef;

/// Longer lists are cut short; the other formats have every row.
static constexpr size_t kMostRows = 40;

using Row = std::vector<std::string>;

/// Prints left-aligned columns under a blank line. The first row is headings.
static void printTable(raw_ostream &os, llvm::ArrayRef<Row> rows) {
  if (rows.size() < 2)
    return;
  llvm::ArrayRef<Row> shown = rows.take_front(kMostRows + 1);
  std::vector<size_t> widths(rows.front().size());
  for (const Row &row : shown)
    for (auto [width, cell] : llvm::zip_equal(widths, row))
      width = std::max(width, cell.size());
  os << "\n";
  for (const Row &row : shown) {
    std::string line;
    for (auto [width, cell] : llvm::zip_equal(widths, row))
      line += "  " + cell + std::string(width - cell.size(), ' ');
    os << StringRef(line).rtrim() << "\n";
  }
  if (shown.size() < rows.size())
    os << "  and " << rows.size() - shown.size() << " more; see --report\n";
}

static void printFigure(raw_ostream &os, StringRef name, int64_t bytes,
                        StringRef comment = "") {
  std::string line =
      llvm::formatv("  {0,-11}{1,12}  {2,-18}{3}", name, formatSize(bytes),
                    bytes < 1024 ? "" : llvm::itostr(bytes) + " B", comment);
  os << StringRef(line).rtrim() << "\n";
}

static std::string describePacking(const Plan &plan) {
  if (plan.workspaceBytes <= plan.liveBoundBytes)
    return plan.optimal ? "optimal" : "";
  Excess excess = explainExcess(plan);
  llvm::SmallVector<std::string> parts;
  for (auto [bytes, what] : {std::pair(excess.padding, " of padding"),
                             std::pair(excess.holes, " of holes"),
                             std::pair(excess.reserved, " reserved earlier")})
    if (bytes)
      parts.push_back(formatSize(bytes) + what);
  return (plan.optimal ? "optimal, with " : "with ") + llvm::join(parts, ", ");
}

static std::string describeWorkspace(const Plan &plan) {
  std::string packing = describePacking(plan);
  if (plan.unplanned.empty())
    return packing;
  return llvm::formatv("{0}{1}leaves out {2} unplanned", packing,
                       packing.empty() ? "" : ", but ", plan.unplanned.size());
}

/// The workspace has its own lines, and a kernel's shared pool its own row.
static void printOtherPools(const Plan &plan, raw_ostream &os) {
  bool severalGlobal = getWorkspacePools(plan).size() > 1;
  std::vector<Row> rows = {{"pool", "used", "capacity"}};
  for (const PlannedPool &pool : plan.pools)
    if (pool.function == plan.entry && (pool.isLocal || severalGlobal))
      rows.push_back({"@" + pool.name,
                      formatSize(addBytes(pool.peak, pool.appended)),
                      pool.capacity ? formatSize(*pool.capacity) : "none"});
  printTable(os, rows);
}

static void printSavings(const Plan &plan, raw_ostream &os) {
  std::vector<Row> rows = {{"technique", "saved", ""}};
  for (const Saving &saving : plan.savings) {
    llvm::SmallVector<std::string> costs;
    if (saving.extraMultiplyAdds > 0)
      costs.push_back(llvm::itostr(saving.extraMultiplyAdds) +
                      " more multiply-adds");
    if (saving.extraOperations > 0)
      costs.push_back(llvm::itostr(saving.extraOperations) +
                      " more operations");
    if (saving.bytes || !costs.empty())
      rows.push_back({saving.technique, formatSize(saving.bytes),
                      llvm::join(costs, ", ")});
  }
  printTable(os, rows);
}

static std::string formatFigure(const KernelFigures &kernel, StringRef key) {
  for (const auto &[name, value] : kernel.others)
    if (name == key)
      return std::visit([](auto &it) { return llvm::formatv("{0}", it).str(); },
                        value);
  return "";
}

static void printKernels(const Plan &plan, raw_ostream &os) {
  std::vector<Row> rows = {{"kernel", "shared", "constant"}};
  for (const KernelFigures &kernel : plan.kernels)
    rows.push_back({kernel.name, formatSize(kernel.sharedBytes),
                    formatSize(kernel.constantBytes)});
  for (StringRef key :
       {"grid", "block", "registers", "spill_bytes", "bank_conflicts"}) {
    auto knows = [&](auto &it) { return !formatFigure(it, key).empty(); };
    if (llvm::none_of(plan.kernels, knows))
      continue;
    rows.front().push_back(key.str());
    for (auto [row, kernel] :
         llvm::zip_equal(llvm::drop_begin(rows), plan.kernels))
      row.push_back(formatFigure(kernel, key));
  }
  printTable(os, rows);
}

static void printGroups(const Plan &plan, raw_ostream &os) {
  std::vector<Row> rows = {{"group", "ops", "tile", "trips", "carried"}};
  for (const PlannedGroup &group : plan.groups)
    rows.push_back({llvm::itostr(group.id), llvm::itostr(group.ops),
                    llvm::itostr(group.tile), llvm::itostr(group.trips),
                    formatSize(group.carriedBytes)});
  printTable(os, rows);
}

static void printScaling(const Scaling &scaling, raw_ostream &os) {
  os << "\n  These figures are for dynamic sizes of ";
  llvm::interleaveComma(scaling.plannedSizes, os);
  os << (scaling.isBounded ? ", their bounds" : ", which have no bound")
     << ".\n  Near there, the workspace is about " << scaling.formula
     << " B.\n";
  if (scaling.longest)
    os << "  The largest size that fits is " << *scaling.longest << ".\n";
}

void memplan::printText(const Plan &plan, raw_ostream &os) {
  if (!plan.entry.empty())
    os << "@" << plan.entry << " for " << plan.target << "\n";
  printFigure(os, "workspace", plan.workspaceBytes, describeWorkspace(plan));
  printFigure(os, "live bound", plan.liveBoundBytes);
  if (plan.entry.empty())
    return;
  if (plan.workspaceBytesAtSize)
    printFigure(os, "at size", *plan.workspaceBytesAtSize);
  printFigure(os, "weights", plan.weightsBytes);
  if (plan.stateBytes > 0)
    printFigure(os, "state", plan.stateBytes);
  for (auto [name, bytes] :
       {std::pair("stack", plan.stackBytes), std::pair("code", plan.codeBytes),
        std::pair("transferred", plan.transferredBytes),
        std::pair("  at least", plan.leastTransferredBytes)})
    if (bytes)
      printFigure(os, name, *bytes);
  printFigure(os, "appended", plan.appendedBytes);
  printFigure(os, "reserved", plan.reservedBytes);
  if (plan.scaling)
    printScaling(*plan.scaling, os);
  std::vector<Row> entries = {{"entry", "workspace"}};
  for (const auto &[name, bytes] : plan.entries)
    entries.push_back({"@" + name, formatSize(bytes)});
  printTable(os, entries);
  printOtherPools(plan, os);
  printSavings(plan, os);
  printGroups(plan, os);
  printKernels(plan, os);

  std::vector<Row> unplanned = {{"unplanned", "at", "because"}};
  for (const UnplannedBuffer &buffer : plan.unplanned)
    unplanned.push_back({buffer.type, buffer.location, buffer.reason});
  printTable(os, unplanned);
}
