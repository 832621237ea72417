//===- Sites.cpp - Groups accesses, and finds their buffers ---------------===//

#include "Simulator/JIT/Translate.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Operator.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace memplan::sim;

namespace {
/// A pointer as `root + sum of scale * value + constant`. Two with the same
/// root and terms are a known distance apart. Arithmetic wraps, as theirs does.
struct LinearAddress {
  /// A value that is extended to 64 bits, and whether with its sign.
  using Term = std::pair<Value *, bool>;

  Value *root;
  std::map<Term, uint64_t> terms;
  uint64_t constant = 0;

  LinearAddress(Value *pointer, const DataLayout &layout);
  void add(Value *value, bool isSigned, uint64_t scale, unsigned depth);
};

/// One pointer operand of an instruction, and what is done through it.
struct PointerUse {
  Use *pointer;
  Access access;
};
} // namespace

LinearAddress::LinearAddress(Value *pointer, const DataLayout &layout)
    : root(pointer) {
  while (auto *step = dyn_cast<GEPOperator>(root)) {
    SmallMapVector<Value *, APInt, 4> indices;
    APInt offset(64, 0);
    if (!step->collectOffset(layout, 64, indices, offset))
      break;
    constant += offset.getZExtValue();
    for (auto &[index, scale] : indices)
      add(index, true, scale.getZExtValue(), 0);
    root = step->getPointerOperand();
  }
}

void LinearAddress::add(Value *value, bool isSigned, uint64_t scale,
                        unsigned depth) {
  using namespace PatternMatch;
  constexpr unsigned kMaxDepth = 8;
  auto *op = dyn_cast<Instruction>(value);
  unsigned bits = value->getType()->getScalarSizeInBits();
  auto extend = [&](const APInt &number) {
    return (isSigned ? number.sextOrTrunc(64) : number.zextOrTrunc(64))
        .getZExtValue();
  };
  const APInt *number;
  if (match(value, m_APInt(number))) {
    constant += scale * extend(*number);
    return;
  }
  if (op && bits <= 64 && depth++ < kMaxDepth) {
    if (isa<ZExtInst>(op) || (isa<SExtInst>(op) && isSigned))
      return add(op->getOperand(0), isa<SExtInst>(op), scale, depth);
    bool isExact =
        bits == 64 || match(op, m_DisjointOr(m_Value(), m_Value())) ||
        (isa<OverflowingBinaryOperator>(op) &&
         (isSigned ? op->hasNoSignedWrap() : op->hasNoUnsignedWrap()));
    if (isExact && match(op, m_AddLike(m_Value(), m_Value()))) {
      add(op->getOperand(0), isSigned, scale, depth);
      return add(op->getOperand(1), isSigned, scale, depth);
    }
    if (isExact && match(op, m_Mul(m_Value(), m_APInt(number))))
      return add(op->getOperand(0), isSigned, scale * extend(*number), depth);
    if (isExact && match(op, m_Shl(m_Value(), m_APInt(number))))
      return add(op->getOperand(0), isSigned,
                 scale << number->getLimitedValue(63), depth);
  }
  terms[{value, isSigned || bits == 64}] += scale;
}

static SmallVector<PointerUse, 2> getPointerUses(Instruction &op) {
  auto use = [&](unsigned operand, uint64_t bytes, MaybeAlign alignment,
                 AccessKind kind) {
    // A stated alignment beyond the widest instruction is only a hint.
    auto needed = std::min<uint64_t>(
        {alignment.valueOrOne().value(), bit_ceil(bytes), 16});
    return PointerUse{
        &op.getOperandUse(operand),
        {0, static_cast<uint32_t>(bytes), static_cast<uint32_t>(needed), kind}};
  };
  auto sizeOf = [&](Value *value) {
    return op.getDataLayout().getTypeStoreSize(value->getType());
  };
  if (auto *load = dyn_cast<LoadInst>(&op))
    return {use(0, sizeOf(load), load->getAlign(),
                load->isAtomic() ? AccessKind::Atomic : AccessKind::Read)};
  if (auto *store = dyn_cast<StoreInst>(&op))
    return {use(1, sizeOf(store->getValueOperand()), store->getAlign(),
                store->isAtomic() ? AccessKind::Atomic : AccessKind::Write)};
  if (isa<AtomicRMWInst, AtomicCmpXchgInst>(op)) {
    uint64_t bytes = sizeOf(op.getOperand(1));
    return {use(0, bytes, Align(bit_ceil(bytes)), AccessKind::Atomic)};
  }
  auto *block = dyn_cast<MemIntrinsic>(&op);
  if (!block || !isa<ConstantInt>(block->getLength()))
    return {};
  uint64_t bytes = cast<ConstantInt>(block->getLength())->getZExtValue();
  PointerUse write = use(0, bytes, block->getDestAlign(), AccessKind::Write);
  if (auto *copy = dyn_cast<MemTransferInst>(block))
    return {use(1, bytes, copy->getSourceAlign(), AccessKind::Read), write};
  return {write};
}

/// Whether a pointer, or its offset, is one of several alternatives.
static bool isSelected(const LinearAddress &address) {
  auto isChoice = [](Value *value) {
    auto *op = dyn_cast<Instruction>(value);
    return op && (isa<SelectInst>(op) ||
                  (isa<PHINode>(op) && none_of(op->operands(), [&](Value *in) {
                     auto *step = dyn_cast<Instruction>(in);
                     return isa_and_present<GetElementPtrInst, BinaryOperator>(
                                step) &&
                            step->getOpcode() != Instruction::Xor &&
                            step->getOperand(0) == op;
                   })));
  };
  return isChoice(address.root) || any_of(address.terms, [&](auto &term) {
           return isChoice(term.first.first);
         });
}

/// A site with no accesses yet. `object` is its one origin, if it has one.
static Site describePointer(const Translation &kernel, Use &pointer,
                            const Value *&object) {
  Site site;
  auto *user = cast<Instruction>(pointer.getUser());
  if (const DILocation *at = user->getDebugLoc().get())
    site.location = concat(" at ", at->getFilename().str(), ":", at->getLine());
  SmallVector<const Value *> objects;
  if (pointer->getType()->isPointerTy()) {
    getUnderlyingObjects(pointer, objects, nullptr, /*MaxLookup=*/0);
    if (pointer->getType()->getPointerAddressSpace() == kSharedSpace)
      site.origin.space = Space::Shared;
    site.isSelected = isSelected(LinearAddress(pointer, user->getDataLayout()));
  }
  auto allAre = [&](auto predicate) {
    return !objects.empty() && all_of(objects, predicate);
  };
  site.isNonCoherent = user->hasMetadata(LLVMContext::MD_invariant_load) ||
                       allAre([&](const Value *one) {
                         return kernel.nonCoherent.contains(one);
                       });
  object = objects.size() == 1 ? objects.front() : nullptr;
  if (auto known = kernel.origins.find(object); known != kernel.origins.end())
    site.origin = known->second;
  else if (allAre(IsaPred<AllocaInst>))
    site.origin.space = Space::Local;
  return site;
}

uint16_t memplan::sim::addServiceSite(Translation &kernel, Use &pointer,
                                      Access access) {
  const Value *object;
  Site site = describePointer(kernel, pointer, object);
  site.accesses = {access};
  site.bytes = access.bytes;
  site.isNonCoherent = false;
  kernel.code.sites.push_back(std::move(site));
  return kernel.code.sites.size() - 1;
}

namespace {
/// Builds the sites of one stretch of code that runs as a whole, or not at all.
class SiteBuilder {
public:
  SiteBuilder(Translation &kernel, std::vector<SiteUses> &uses)
      : kernel(kernel), uses(uses) {}

  void add(PointerUse use);
  void endStretch() { open.clear(); }

private:
  using Key =
      std::tuple<Value *, std::map<LinearAddress::Term, uint64_t>, bool>;
  struct OpenSite {
    size_t index;
    /// The constant part of its first pointer.
    uint64_t constant;
  };

  uint8_t numberIfUniform(Value *stored);

  Translation &kernel;
  std::vector<SiteUses> &uses;
  DenseMap<Value *, uint8_t> uniformValues;
  std::map<Key, OpenSite> open;
};
} // namespace

/// The check tests the alignment of a site's first access. It must imply the
/// others'. Accesses far apart are likely to be wild, and stay separate.
static bool canJoin(const Site &site, const Access &access) {
  constexpr int64_t kMaxDistance = int64_t{1} << 30;
  return -kMaxDistance < access.offset && access.offset < kMaxDistance &&
         access.alignment <= site.accesses.front().alignment &&
         access.offset % access.alignment == 0;
}

/// Zero, unless a short search shows that all threads always store one value.
uint8_t SiteBuilder::numberIfUniform(Value *stored) {
  constexpr size_t kMostSearched = 32;
  SetVector<Value *> sources;
  sources.insert(stored);
  for (size_t next = 0; next < sources.size(); ++next) {
    auto *op = dyn_cast<Instruction>(sources[next]);
    if (!op)
      continue;
    auto *load = dyn_cast<LoadInst>(op);
    if (next >= kMostSearched || kernel.threadRegisters.contains(op) ||
        isa<PHINode, AllocaInst>(op) || op->mayHaveSideEffects() ||
        (load && load->getPointerAddressSpace() == kSharedSpace))
      return 0;
    sources.insert_range(op->operand_values());
  }
  if (uniformValues.size() < UINT8_MAX)
    uniformValues.try_emplace(stored, uniformValues.size() + 1);
  return uniformValues.lookup(stored);
}

void SiteBuilder::add(PointerUse use) {
  auto *op = cast<Instruction>(use.pointer->getUser());
  if (auto *store = dyn_cast<StoreInst>(op);
      store && store->getPointerAddressSpace() == kSharedSpace)
    use.access.uniformValue = numberIfUniform(store->getValueOperand());
  LinearAddress address(use.pointer->get(), op->getDataLayout());
  Key key{address.root, std::move(address.terms),
          op->hasMetadata(LLVMContext::MD_invariant_load)};
  auto found = open.find(key);
  if (found != open.end()) {
    Site &site = kernel.code.sites[found->second.index];
    use.access.offset = address.constant - found->second.constant;
    if (canJoin(site, use.access)) {
      site.accesses.push_back(use.access);
      uses[found->second.index].pointers.push_back(use.pointer);
      return;
    }
  }
  const Value *object;
  Site site = describePointer(kernel, *use.pointer, object);
  if (site.origin.kind == Origin::Unknown && site.origin.space == Space::Local)
    return;
  use.access.offset = 0;
  site.accesses = {use.access};
  // A site is traced before its accesses run, which hides their order from the
  // race detector. That is harmless, as only other threads' accesses can clash.
  open[key] = {uses.size(), address.constant};
  uses.push_back({static_cast<uint16_t>(uses.size()), {use.pointer}});
  if (site.origin.kind == Origin::Stack)
    uses.back().array = const_cast<Value *>(object);
  kernel.code.sites.push_back(std::move(site));
}

/// Makes the site's address that of its lowest access.
static void normalizeOffsets(Site &site) {
  int64_t lowest = 0;
  for (const Access &access : site.accesses)
    lowest = std::min(lowest, access.offset);
  for (Access &access : site.accesses) {
    access.offset -= lowest;
    site.bytes = std::max<uint64_t>(site.bytes, access.offset + access.bytes);
  }
}

std::vector<SiteUses> memplan::sim::findSites(Translation &kernel) {
  std::vector<SiteUses> uses;
  SiteBuilder builder(kernel, uses);
  for (BasicBlock &block : drop_begin(*kernel.function)) {
    for (Instruction &op : block) {
      for (PointerUse use : getPointerUses(op))
        builder.add(use);
      if (auto *call = dyn_cast<CallInst>(&op); call && !isPortable(*call))
        builder.endStretch();
    }
    builder.endStretch();
  }
  for (Site &site : kernel.code.sites)
    normalizeOffsets(site);
  return uses;
}
