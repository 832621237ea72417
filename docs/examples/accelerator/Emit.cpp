//===- Emit.cpp - From placed IR to the device's commands -----------------===//

#include "NPU.h"
#include "memplan/Append.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

static constexpr int64_t kCommandBytes = 16;

/// The buffer that a view is part of.
static std::string formatBuffer(Value view) {
  while (auto op = view.getDefiningOp<ViewLikeOpInterface>())
    view = op.getViewSource();
  if (auto placed = view.getDefiningOp<memplan::PlaceableOpInterface>())
    return llvm::formatv("{0}+{1:x}", placed.getPoolAttr().getValue(),
                         *placed.getOffset());
  auto argument = dyn_cast<BlockArgument>(view);
  if (argument && isa<FunctionOpInterface>(argument.getOwner()->getParentOp()))
    return llvm::formatv("arg{0}", argument.getArgNumber());
  return "(a tile that takes turns)";
}

/// Empty for an op that the device needs no command for.
static std::string getCommand(Operation *op) {
  std::string text =
      llvm::TypeSwitch<Operation *, std::string>(op)
          .Case([](npu::LayerOp it) { return it.getFunction().str(); })
          .Case([](linalg::LinalgOp it) {
            return it->getName().stripDialect().str();
          })
          .Case([](memplan::DmaStartOp) { return "copy"; })
          .Case([](memplan::DmaWaitOp) { return "wait"; })
          .Case([](scf::ForOp) { return "loop"; })
          .Default(std::string());
  for (Value operand : op->getOperands())
    if (!text.empty() && isa<MemRefType>(operand.getType()))
      text += " " + formatBuffer(operand);
  return text;
}

LogicalResult npu::emitCommands(ModuleOp placed,
                                const memplan::PlanOptions &options,
                                raw_ostream &os) {
  SmallVector<std::string> commands;
  placed.walk<WalkOrder::PreOrder>([&](Operation *op) {
    std::string command = getCommand(op);
    for (Operation *around = op; !command.empty() && around;
         around = around->getParentOp())
      command.insert(0, around != op && isa<scf::ForOp>(around) ? "  " : "");
    if (!command.empty())
      commands.push_back(command);
  });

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
  for (const std::string &command : commands)
    os << "  " << command << "\n";
  return success();
}
