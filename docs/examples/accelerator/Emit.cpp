//===- Emit.cpp - From placed IR to the device's commands -----------------===//

#include "NPU.h"
#include "memplan/Append.h"
#include "mlir/IR/Builders.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace npu;

static constexpr int64_t kCommandBytes = 16;

static std::string formatAddress(Value buffer) {
  if (auto argument = dyn_cast<BlockArgument>(buffer))
    return llvm::formatv("arg{0}", argument.getArgNumber());
  auto placed = buffer.getDefiningOp<memplan::PlaceableOpInterface>();
  return llvm::formatv("{0:x6}", *placed.getOffset());
}

static bool hasAddress(Value buffer) {
  return isa<BlockArgument>(buffer) ||
         buffer.getDefiningOp<memplan::PlaceableOpInterface>();
}

LogicalResult npu::emitCommands(ModuleOp placed,
                                const memplan::PlanOptions &options,
                                raw_ostream &os) {
  SmallVector<CommandOp> commands;
  placed.walk([&](CommandOp command) { commands.push_back(command); });
  for (CommandOp command : commands)
    if (!llvm::all_of(command->getOperands(), hasAddress))
      return command.emitError("expected arguments or whole temporaries");

  // The table's size is known only after planning. It obeys the same limits.
  auto type = MemRefType::get({std::ssize(commands), kCommandBytes},
                              Builder(placed).getI8Type());
  FailureOr<memplan::AppendedOp> table = memplan::appendStorage(
      placed.getLoc(), placed.lookupSymbol<memplan::PoolOp>("dram"),
      {.name = "commands", .type = type},
      options.capacity.value_or(memplan::kMaxBytes));
  if (failed(table))
    return failure();

  os << llvm::formatv("commands at {0:x6}\n", *table->getOffset());
  for (CommandOp command : commands)
    os << llvm::formatv("  {0,-8} {1,-8} -> {2,-8} through {3} and {4}\n",
                        command.getFunction(),
                        formatAddress(command.getInput()),
                        formatAddress(command.getOutput()),
                        formatAddress(command.getInputTile()),
                        formatAddress(command.getOutputTile()));
  return success();
}
