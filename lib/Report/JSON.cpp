//===- JSON.cpp - A plan for scripts --------------------------------------===//

#include "Report/JSON.h"

#include "Report/Occupancy.h"
#include "llvm/Support/JSON.h"

#include <cmath>

using namespace memplan;
namespace json = llvm::json;
using llvm::raw_ostream;
using llvm::StringRef;

/// MLIR's strings are bytes, and JSON's are Unicode.
static json::Value toText(const std::string &bytes) {
  return json::isUTF8(bytes) ? bytes : json::fixUTF8(bytes);
}

static StringRef getRoleName(PlannedBuffer::Role role) {
  static constexpr llvm::StringLiteral kNames[] = {"temporary", "call",
                                                   "constant", "appended"};
  return kNames[static_cast<size_t>(role)];
}

template <typename T, typename Printer>
static void printObjects(json::OStream &out, StringRef key,
                         const std::vector<T> &objects, Printer print) {
  out.attributeArray(key, [&] {
    for (const T &object : objects)
      out.object([&] { print(out, object); });
  });
}

/// Prints `[[0, 1], [2, 3]]` on one line, however the rest is indented.
template <typename Row>
static void printRows(json::OStream &out, StringRef key,
                      const std::vector<Row> &rows) {
  out.attributeBegin(key);
  out.rawValue([&](raw_ostream &os) {
    os << "[";
    llvm::interleaveComma(rows, os, [&](const Row &row) {
      os << "[";
      if constexpr (requires { row.size(); }) {
        llvm::interleaveComma(row, os);
      } else {
        auto [first, second] = row;
        os << first << ", " << second;
      }
      os << "]";
    });
    os << "]";
  });
  out.attributeEnd();
}

static void printBuffer(json::OStream &out, const PlannedBuffer &buffer) {
  out.attribute("name", toText(buffer.name));
  out.attribute("role", getRoleName(buffer.role));
  out.attribute("type", toText(buffer.type));
  out.attribute("location", toText(buffer.location));
  out.attribute("first_user", toText(buffer.firstUser));
  out.attribute("offset", buffer.offset);
  out.attribute("size", buffer.size);
  out.attribute("reserved", buffer.reserved);
  printRows(out, "live", buffer.live);
}

static void printExcess(json::OStream &out, const Excess &excess) {
  out.attributeObject("excess", [&] {
    out.attribute("padding_bytes", excess.padding);
    out.attribute("hole_bytes", excess.holes);
    out.attribute("reserved_range_bytes", excess.reserved);
  });
}

static void printPool(json::OStream &out, const PlannedPool &pool) {
  out.attribute("name", toText(pool.name));
  out.attribute("function", toText(pool.function));
  out.attribute("local", pool.isLocal);
  out.attribute("base", pool.base);
  out.attribute("granule", pool.granule);
  out.attribute("capacity", pool.capacity);
  out.attribute("address_limit", pool.addressLimit);
  out.attribute("peak", pool.peak);
  out.attribute("live_bound", pool.liveBound);
  out.attribute("proven_smallest", pool.optimal);
  out.attribute("appended", pool.appended);
  std::vector<Load> loads = traceLoad(pool);
  out.attribute("busiest_step", findBusiest(loads).step);
  printRows(out, "load", loads);
  printExcess(out, explainExcess(pool));
  printObjects(out, "buffers", pool.buffers, printBuffer);
}

static json::Value toJSONValue(const KernelFigures::Value &value) {
  if (const auto *text = std::get_if<std::string>(&value))
    return toText(*text);
  if (const auto *real = std::get_if<double>(&value))
    return std::isfinite(*real) ? json::Value(*real) : nullptr;
  return std::get<int64_t>(value);
}

static void printPlacement(json::OStream &out, const OperandPlacement &choice) {
  out.attribute("operand", toText(choice.operand));
  out.attribute("memory", toText(choice.memory));
  out.attribute("reason", toText(choice.reason));
}

static void printKernel(json::OStream &out, const KernelFigures &kernel) {
  out.attribute("name", toText(kernel.name));
  out.attribute("shared_bytes", kernel.sharedBytes);
  out.attribute("shared_live_bytes", kernel.sharedLiveBytes);
  out.attribute("constant_bytes", kernel.constantBytes);
  for (const auto &[key, value] : kernel.others)
    out.attribute(key, toJSONValue(value));
  printObjects(out, "placements", kernel.placements, printPlacement);
}

static void printUnplanned(json::OStream &out, const UnplannedBuffer &buffer) {
  out.attribute("location", toText(buffer.location));
  out.attribute("type", toText(buffer.type));
  out.attribute("reason", toText(buffer.reason));
}

static void printSaving(json::OStream &out, const Saving &saving) {
  out.attribute("technique", toText(saving.technique));
  out.attribute("bytes", saving.bytes);
  out.attribute("extra_multiply_adds", saving.extraMultiplyAdds);
  out.attribute("extra_operations", saving.extraOperations);
}

static void printGroup(json::OStream &out, const PlannedGroup &group) {
  out.attribute("id", group.id);
  out.attribute("location", toText(group.location));
  out.attribute("ops", group.ops);
  out.attribute("tile", group.tile);
  out.attribute("trips", group.trips);
  out.attribute("carried_bytes", group.carriedBytes);
  out.attribute("transferred_bytes", group.transferredBytes);
}

static void printScaling(json::OStream &out, const Scaling &scaling) {
  out.attribute("planned_sizes", json::Array(scaling.plannedSizes));
  out.attribute("bounded", scaling.isBounded);
  out.attribute("formula", scaling.formula);
  out.attribute("longest", scaling.longest);
  printRows(out, "curve", scaling.curve);
}

/// What a program has, and a bare placement problem does not.
static void printProgram(json::OStream &out, const Plan &plan) {
  out.attribute("weights_bytes", plan.weightsBytes);
  out.attribute("appended_bytes", plan.appendedBytes);
  out.attribute("reserved_bytes", plan.reservedBytes);
  printObjects(out, "unplanned", plan.unplanned, printUnplanned);
  printObjects(out, "kernels", plan.kernels, printKernel);
  out.attribute("entry", toText(plan.entry));
  if (!plan.entries.empty())
    out.attributeArray("entries", [&] {
      for (const auto &[name, bytes] : plan.entries)
        out.value(llvm::json::Object{{"name", toText(name)},
                                     {"workspace_bytes", bytes}});
    });
  out.attribute("target", toText(plan.target));
  printObjects(out, "savings", plan.savings, printSaving);
  printObjects(out, "groups", plan.groups, printGroup);
  out.attribute("state_bytes", plan.stateBytes);
  out.attribute("multiply_adds", plan.multiplyAdds);
  out.attribute("extra_multiply_adds", plan.extraMultiplyAdds);
  for (auto [key, figure] :
       {std::pair("launches", plan.launches),
        std::pair("workspace_bytes_at_size", plan.workspaceBytesAtSize),
        std::pair("transferred_bytes", plan.transferredBytes),
        std::pair("least_transferred_bytes", plan.leastTransferredBytes),
        std::pair("estimated_cycles", plan.cycles),
        std::pair("stack_bytes", plan.stackBytes),
        std::pair("code_bytes", plan.codeBytes)})
    if (figure)
      out.attribute(key, *figure);
  if (!plan.recomputeCurve.empty())
    printRows(out, "recompute_curve", plan.recomputeCurve);
  if (!plan.timeline.empty())
    printRows(out, "timeline", plan.timeline);
  if (plan.scaling)
    out.attributeObject("scaling", [&] { printScaling(out, *plan.scaling); });
}

void memplan::printJSON(const Plan &plan, raw_ostream &os, unsigned indent) {
  json::OStream out(os, indent);
  out.object([&] {
    out.attribute("format", 1);
    out.attribute("workspace_bytes", plan.workspaceBytes);
    out.attribute("live_bound_bytes", plan.liveBoundBytes);
    out.attribute("optimal", plan.optimal && plan.errors.empty());
    if (!plan.entry.empty())
      printProgram(out, plan);
    printExcess(out, explainExcess(plan));
    out.attributeArray("errors", [&] {
      for (const std::string &error : plan.errors)
        out.value(toText(error));
    });
    printObjects(out, "pools", plan.pools, printPool);
  });
}

void memplan::printJSON(const Plan &plan, raw_ostream &os) {
  printJSON(plan, os, /*indent=*/2);
  os << "\n";
}
