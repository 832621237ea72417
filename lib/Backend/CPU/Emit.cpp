//===- Emit.cpp - Linalg ops as vector code for the CPU -------------------===//

#include "Backend/CPU/Emit.h"

#include "Backend/CPU/Loops.h"
#include "Backend/Host/HostLowering.h"
#include "Backend/Host/HostObject.h"
#include "Backend/Host/MemRefs.h"
#include "Dialect/Diagnostics.h"
#include "Runtime/HostABI.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"

using namespace mlir;
using namespace memplan;
using namespace memplan::cpu;

/// Handing less work than this to another thread takes longer than doing it.
static constexpr double kLeastWorkForTask = 1 << 12;

namespace {
struct Version {
  /// Empty for the module's own.
  StringRef processor;
  VectorUnit unit;
};

/// Compares functions by what they do.
struct SameCode : DenseMapInfo<func::FuncOp> {
  static unsigned getHashValue(func::FuncOp function) {
    llvm::hash_code hash = 0;
    function.getBody().walk([&](Operation *op) {
      hash = llvm::hash_combine(hash, op->getName(), op->hashProperties());
    });
    return hash;
  }
  static bool isEqual(func::FuncOp lhs, func::FuncOp rhs) {
    for (func::FuncOp key : {getEmptyKey(), getTombstoneKey()})
      if (lhs == key || rhs == key)
        return lhs == rhs;
    return lhs == rhs || OperationEquivalence::isRegionEquivalentTo(
                             &lhs.getBody(), &rhs.getBody(),
                             OperationEquivalence::IgnoreLocations);
  }
};

class KernelEmitter {
public:
  KernelEmitter(HostBuilder &builder, ModuleOp module,
                const EmitOptions &options);

  LogicalResult replace(Operation *op);

private:
  int64_t countTasks(const Kernel &kernel) const;
  func::FuncOp build(const Kernel &kernel, const Operands &operands,
                     const Version &version, int64_t tasks,
                     Parameters &parameters);
  void call(ArrayRef<func::FuncOp> functions, const Parameters &parameters,
            int64_t tasks);

  HostBuilder &builder;
  SymbolTableCollection symbols;
  SymbolTable &table;
  WeightPacker packer;
  const Processor &processor;
  int64_t threads;
  SmallVector<Version> versions;
  /// By its first version, all versions of each kernel so far.
  DenseMap<func::FuncOp, SmallVector<func::FuncOp>, SameCode> known;
};
} // namespace

KernelEmitter::KernelEmitter(HostBuilder &builder, ModuleOp module,
                             const EmitOptions &options)
    : builder(builder), table(symbols.getSymbolTable(module)), packer(table),
      processor(options.processor), threads(options.threads) {
  constexpr VectorUnit sse = {16, 16}, avx = {32, 16}, avx512 = {64, 32};
  // Plain registers must also hold addresses and counters.
  constexpr VectorUnit neon = {16, 32}, plain = {4, 6};
  // In the order of MemPlanInstructionSet.
  if (processor.triple.isX86() && processor.name == "generic" &&
      !options.isFreestanding)
    versions = {{"", sse}, {"x86-64-v3", avx}, {"x86-64-v4", avx512}};
  else if (processor.has("avx"))
    versions = {{"", processor.has("avx512f") ? avx512 : avx}};
  else if (processor.triple.isX86() || processor.has("neon"))
    versions = {{"", processor.triple.isAArch64() ? neon : sse}};
  else
    versions = {{"", plain}};
}

int64_t KernelEmitter::countTasks(const Kernel &kernel) const {
  double points = kernel.estimateExtent(kernel.outer) *
                  kernel.estimateExtent(kernel.rows) *
                  kernel.estimateExtent(kernel.columns);
  // A sum of products takes far less time for each term than a map does.
  double work = points * (4 + kernel.estimateExtent(kernel.depth) / 4);
  double most = std::min(work / kLeastWorkForTask, points);
  if (kernel.packedFactor) {
    int64_t panels =
        cast<GroupOp>(kernel.op).getScratch().getType().getNumElements() /
        kernel.getScratchBytes();
    most = std::min<double>(most, panels);
  }
  return std::clamp<double>(most, 1, threads);
}

/// Upstream's polynomials ask for fused operations, which old processors would
/// get from a library. Here they are only allowed.
static void approximateMath(func::FuncOp function) {
  DenseSet<Operation *> given;
  function.walk([&](math::FmaOp op) { given.insert(op); });
  RewritePatternSet patterns(function.getContext());
  populateMathPolynomialApproximationPatterns(patterns, [](StringRef name) {
    return llvm::is_contained({"erf", "exp", "tanh"}, name.split('.').second);
  });
  walkAndApplyPatterns(function, std::move(patterns));
  IRRewriter rewriter(function.getContext());
  function.walk([&](math::FmaOp op) {
    if (given.contains(op))
      return;
    constexpr auto mayFuse = arith::FastMathFlags::contract;
    rewriter.setInsertionPoint(op);
    Value product = arith::MulFOp::create(rewriter, op.getLoc(), op.getA(),
                                          op.getB(), mayFuse);
    rewriter.replaceOpWithNewOp<arith::AddFOp>(op, product, op.getC(), mayFuse);
  });
}

func::FuncOp KernelEmitter::build(const Kernel &kernel,
                                  const Operands &operands,
                                  const Version &version, int64_t tasks,
                                  Parameters &parameters) {
  Type pointer = builder.getPointerType();
  // It is public so that no later step renames it; its linkage hides it.
  auto function = func::FuncOp::create(
      kernel.op->getLoc(),
      (kKernelPrefix + Twine(known.size()) + version.processor).str(),
      builder.getFunctionType({pointer, builder.getI64Type(), pointer}, {}));
  function->setAttr("llvm.linkage", builder.getAttr<LLVM::LinkageAttr>(
                                        LLVM::Linkage::Internal));
  // Without these, LLVM would split the widest vectors in two.
  std::string bits = std::to_string(8 * version.unit.bytes);
  SmallVector<Attribute> attributes = {
      builder.getStrArrayAttr({"prefer-vector-width", bits}),
      builder.getStrArrayAttr({"min-legal-vector-width", bits})};
  function->setAttr("passthrough", builder.getArrayAttr(attributes));
  if (!version.processor.empty())
    function->setAttr("target_cpu", builder.getStringAttr(version.processor));
  KernelBuilder inside(function, parameters, processor.getPointerBits());
  emitLoops(inside, kernel, operands, version.unit, tasks);
  return function;
}

void KernelEmitter::call(ArrayRef<func::FuncOp> functions,
                         const Parameters &parameters, int64_t tasks) {
  SmallVector<Value> words;
  for (Value value : parameters) {
    if (value.getType().isInteger(1))
      value = arith::ExtUIOp::create(builder, builder.getI8Type(), value);
    words.push_back(value.getType().isIndex() ? builder.toWord(value) : value);
  }
  SmallVector<Value> arguments = {builder.storeWords(words), builder.getWord(0),
                                  builder.getFrame()};
  if (tasks == 1 && functions.size() == 1) {
    func::CallOp::create(builder, functions.front(), arguments);
    return;
  }
  Value code;
  for (auto [level, function] : llvm::enumerate(functions)) {
    Value own = func::ConstantOp::create(
        builder, func::FuncOp(function).getFunctionType(),
        SymbolTable::getSymbolName(function));
    if (level == 0) {
      code = own;
      continue;
    }
    Value best = builder.load(builder.getI64Type(), builder.getFrame(),
                              offsetof(MemPlanHostFrame, instructionSet));
    code = arith::SelectOp::create(
        builder,
        arith::CmpIOp::create(builder, arith::CmpIPredicate::sge, best,
                              builder.getWord(level)),
        own, code);
  }
  if (tasks == 1)
    func::CallIndirectOp::create(builder, code, arguments);
  else
    builder.call(offsetof(MemPlanHostCalls, parallel),
                 {createBridge(builder, code, builder.getPointerType()),
                  arguments[0], builder.getWord(tasks)});
}

LogicalResult KernelEmitter::replace(Operation *op) {
  std::unique_ptr<Kernel> kernel = Kernel::of(op, symbols);
  auto group = dyn_cast<GroupOp>(op);
  if (!kernel && group)
    return emitKind(op->getLoc(), Kind::Unsupported)
           << "group " << group.getId()
           << " cannot run in blocks: that takes one reduction in plain "
              "arithmetic, with at most its init and maps of its results";
  if (!kernel)
    return success();
  if (int64_t bytes = kernel->getScratchBytes();
      bytes > 0 && group && group.getScratch() &&
      group.getScratch().getType().getNumElements() >= bytes)
    kernel->useScratch();
  if (processor.has("dsp") && !processor.has("neon"))
    kernel->usePairs();
  kernel->isUnrolled = processor.isBareMetal();
  builder.startAt(op);
  FailureOr<Operands> operands = Operands::build(builder, *kernel, packer);
  if (failed(operands))
    return failure();
  Parameters parameters;
  int64_t tasks = countTasks(*kernel);
  SmallVector<func::FuncOp> functions;
  for (const Version &version : versions)
    functions.push_back(build(*kernel, *operands, version, tasks, parameters));
  auto [entry, isNew] = known.try_emplace(functions.front(), functions);
  for (func::FuncOp function : functions)
    if (!isNew)
      function.erase();
    else
      table.insert(function);
  call(entry->second, parameters, tasks);
  op->erase();
  return success();
}

/// Views of what a group does not allocate are needed outside it.
static void hoistViews(GroupOp group) {
  for (Operation &op : llvm::make_early_inc_range(group.getOps()))
    if (isMemoryEffectFree(&op) && !op.hasTrait<OpTrait::IsTerminator>() &&
        llvm::none_of(op.getOperands(), [&](Value operand) {
          return operand.getParentBlock() == group.getBody();
        }))
      op.moveBefore(group);
}

static bool wantsKernel(Operation *op) {
  if (auto group = dyn_cast<GroupOp>(op))
    return group.isFused();
  if (op->getParentOfType<GroupOp>() || op->getParentOfType<linalg::LinalgOp>())
    return false;
  auto copy = dyn_cast<memref::CopyOp>(op);
  return copy ? !lowersToMemcpy(copy) : isa<linalg::LinalgOp>(op);
}

LogicalResult cpu::emitKernels(HostBuilder &builder, ModuleOp module,
                               const EmitOptions &options) {
  for (GroupOp group : collectHostOps<GroupOp>(module))
    hoistViews(group);
  KernelEmitter emitter(builder, module, options);
  for (Operation *op :
       llvm::filter_to_vector(collectHostOps<Operation *>(module), wantsKernel))
    if (failed(emitter.replace(op)))
      return failure();
  for (auto function : module.getOps<func::FuncOp>())
    if (function.getName().starts_with(kKernelPrefix))
      approximateMath(function);
  // Weights that are only read in panels must not be stored as well.
  auto ops = collectHostOps<Operation *>(module);
  for (Operation *op : llvm::reverse(ops))
    if (op->getNumRegions() == 0 && isMemoryEffectFree(op) &&
        isOpTriviallyDead(op))
      op->erase();
  return success();
}
