//===- InlinePTX.cpp - Translates inline assembly -------------------------===//
//
// Covers what MLIR's lowerings, libdevice and Triton's products contain:
// mbarriers, copies, wgmma, global vectors, single math instructions, and
// integer arithmetic with carries. Most become calls shaped like intrinsics.
//
//===----------------------------------------------------------------------===//

#include "Simulator/JIT/Translate.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace memplan::sim;

namespace {
/// `@guard mnemonic operands`, with the brackets around operands dropped.
struct Statement {
  StringRef guard, mnemonic;
  SmallVector<StringRef> operands;
  bool writesVector = false;
};

class Assembler {
public:
  explicit Assembler(CallInst &call);
  /// False if the text has something unknown.
  bool run(StringRef text);

private:
  bool emit(const Statement &statement);
  bool foldOffsets(Statement &statement);
  bool emitGlobalAccess(const Statement &statement);
  bool emitEffect(const Statement &statement, SmallVector<Value *> inputs);
  bool emitWarpgroupProduct(const Statement &statement);
  Value *emitValue(StringRef mnemonic, ArrayRef<Value *> inputs);
  Value *emitCarrying(StringRef mnemonic, ArrayRef<Value *> inputs);
  Value *emitCall(StringRef name, Type *result, ArrayRef<Value *> inputs);
  Value *read(StringRef operand);
  bool replaceResults();

  CallInst &call;
  IRBuilder<> builder;
  StringMap<Value *> registers;
  Value *carry = nullptr;
};
} // namespace

static std::string getOperandName(unsigned index) {
  return "$" + utostr(index);
}

Assembler::Assembler(CallInst &call) : call(call), builder(&call) {
  unsigned input = 0;
  auto *assembly = cast<InlineAsm>(call.getCalledOperand());
  for (auto [index, operand] : enumerate(assembly->ParseConstraints())) {
    if (operand.Type != InlineAsm::isInput)
      continue;
    unsigned number = index;
    // An input that is tied to an output has its number as its constraint.
    StringRef(operand.Codes.front()).getAsInteger(10, number);
    registers[getOperandName(number)] = call.getArgOperand(input++);
  }
}

static Statement parseStatement(StringRef text) {
  Statement statement;
  while (text.ltrim().starts_with("//"))
    text = text.ltrim().split('\n').second;
  auto takeWord = [&] {
    auto [word, rest] = getToken(text.ltrim("{} \t\n"));
    text = rest.ltrim();
    return word;
  };
  do
    statement.mnemonic = takeWord();
  while (statement.mnemonic.ends_with(":"));
  if (statement.mnemonic.consume_front("@"))
    statement.guard = std::exchange(statement.mnemonic, takeWord());
  statement.writesVector = text.starts_with("{");
  SplitString(text, statement.operands, ",[]{} \t\n");
  return statement;
}

bool Assembler::run(StringRef text) {
  // The one loop that is understood retries a wait, and the wait then blocks.
  bool retries = text.contains("mbarrier.try_wait.parity") &&
                 text.contains("bra") && call.getType()->isVoidTy();
  for (StringRef line : split(text, ';')) {
    Statement statement = parseStatement(line);
    if (statement.mnemonic.empty() || statement.mnemonic.starts_with(".reg") ||
        (retries && statement.mnemonic.starts_with("bra")))
      continue;
    if (retries && statement.mnemonic.starts_with("mbarrier.try_wait.parity")) {
      statement.mnemonic = "mbarrier.wait.parity";
      statement.operands.front() = "_";
    }
    if (!foldOffsets(statement) || !emit(statement))
      return false;
  }
  return replaceResults();
}

/// Makes one operand of each `pointer + constant`.
bool Assembler::foldOffsets(Statement &statement) {
  SmallVector<StringRef> &operands = statement.operands;
  for (size_t index = 1; index + 1 < operands.size(); ++index) {
    if (operands[index] != "+")
      continue;
    Value *base = read(operands[index - 1]),
          *offset = read(operands[index + 1]);
    if (!base || !offset || !base->getType()->isPointerTy())
      return false;
    auto [sum, isNew] = registers.insert_or_assign(
        "address" + utostr(index), builder.CreatePtrAdd(base, offset));
    operands[index - 1] = sum->getKey();
    operands.erase(&operands[index], &operands[index] + 2);
  }
  return true;
}

/// A load or a store of 32-bit words, with no guard.
bool Assembler::emitGlobalAccess(const Statement &statement) {
  bool isLoad = statement.mnemonic.starts_with("ld");
  ArrayRef<StringRef> words = statement.operands;
  if (words.size() < 2 || !statement.guard.empty() ||
      !statement.mnemonic.ends_with(".b32"))
    return false;
  Value *pointer = read(isLoad ? words.consume_back() : words.consume_front());
  if (!pointer || !pointer->getType()->isPointerTy())
    return false;
  Type *type = FixedVectorType::get(builder.getInt32Ty(), words.size());
  Align alignment(PowerOf2Ceil(4 * words.size()));
  Value *vector = isLoad ? builder.CreateAlignedLoad(type, pointer, alignment)
                         : static_cast<Value *>(PoisonValue::get(type));
  for (auto [index, word] : enumerate(words)) {
    if (isLoad)
      registers[word] = builder.CreateExtractElement(vector, index);
    else if (Value *stored = read(word))
      vector = builder.CreateInsertElement(
          vector, builder.CreateBitCast(stored, builder.getInt32Ty()), index);
    else
      return false;
  }
  if (!isLoad)
    builder.CreateAlignedStore(vector, pointer, alignment);
  return true;
}

Value *Assembler::read(StringRef operand) {
  if (int64_t literal; !operand.getAsInteger(0, literal))
    return builder.getInt32(literal);
  return registers.lookup(operand);
}

Value *Assembler::emitCall(StringRef name, Type *result,
                           ArrayRef<Value *> inputs) {
  std::string callee = ("ptx." + name).str();
  replace(callee, '_', '.');
  auto types = map_to_vector(inputs, [](Value *in) { return in->getType(); });
  return builder.CreateCall(
      call.getModule()->getOrInsertFunction(
          callee, FunctionType::get(result, types, false)),
      inputs);
}

bool Assembler::emit(const Statement &statement) {
  StringRef mnemonic = statement.mnemonic;
  if (mnemonic.starts_with("ld.global") || mnemonic.starts_with("st.global"))
    return emitGlobalAccess(statement);
  if (mnemonic.starts_with("wgmma.mma_async"))
    return emitWarpgroupProduct(statement);
  bool isEffect =
      is_contained({StringRef("mbarrier"), StringRef("cp"), StringRef("wgmma"),
                    StringRef("fence"), StringRef("membar"),
                    StringRef("prefetch"), StringRef("trap")},
                   mnemonic.split('.').first);
  ArrayRef<StringRef> operands = statement.operands;
  unsigned outputs = statement.writesVector ? 2 : 1;
  if (isEffect)
    outputs = !operands.empty() && operands.front() == "_";
  if (operands.size() < outputs)
    return false;
  auto inputs = map_to_vector(operands.drop_front(outputs),
                              [&](StringRef name) { return read(name); });
  if (is_contained(inputs, nullptr))
    return false;
  if (isEffect)
    return emitEffect(statement, std::move(inputs));

  Value *value = inputs.empty() || !statement.guard.empty()
                     ? nullptr
                     : emitValue(mnemonic, inputs);
  if (!value || (outputs == 2 && !value->getType()->isIntegerTy(64)))
    return false;
  if (outputs == 2) {
    registers[operands[1]] = builder.CreateTrunc(builder.CreateLShr(value, 32),
                                                 builder.getInt32Ty());
    value = builder.CreateTrunc(value, builder.getInt32Ty());
  }
  registers[operands[0]] = value;
  return true;
}

bool Assembler::emitEffect(const Statement &statement,
                           SmallVector<Value *> inputs) {
  std::string name = statement.mnemonic.str();
  if (StringRef rest = name; rest.consume_front("cp.async.bulk.tensor.")) {
    if (inputs.size() < 3 || inputs.size() > 8 || rest.contains("im2col") ||
        rest.contains("multicast") || rest.contains("cache_hint"))
      return false;
    // Both directions take the tile first, and a load its mbarrier second.
    bool isLoad = rest.drop_front(3).starts_with("shared");
    std::rotate(inputs.begin() + isLoad, inputs.end() - 1, inputs.end());
    name = concat("cp.async.bulk.tensor.", isLoad ? "g2s" : "s2g", ".tile.",
                  rest.take_front(2).str());
  }
  // The intrinsic has the size in its name.
  if (StringRef(name).starts_with("cp.async.c") && inputs.size() > 2 &&
      isa<ConstantInt>(inputs[2])) {
    name += concat(".", cast<ConstantInt>(inputs[2])->getZExtValue(),
                   inputs.size() > 3 ? ".s" : "");
    inputs.erase(&inputs[2]);
  }
  if (!statement.guard.empty()) {
    Value *guard = read(statement.guard);
    if (!guard || !guard->getType()->isIntegerTy(1))
      return false;
    builder.SetInsertPoint(
        SplitBlockAndInsertIfThen(guard, call.getIterator(), false));
  }
  emitCall(name, builder.getVoidTy(), inputs);
  builder.SetInsertPoint(&call);
  return true;
}

/// The sums come first, and are both read and written.
bool Assembler::emitWarpgroupProduct(const Statement &statement) {
  StringRef shape = statement.mnemonic.split(".m64n").second;
  unsigned columns = 0;
  if (shape.consumeInteger(10, columns) ||
      statement.operands.size() <= columns / 2)
    return false;
  ArrayRef<StringRef> sums =
      ArrayRef(statement.operands).take_front(columns / 2);
  // Where the product replaces the sums, they may be outputs alone.
  for (StringRef sum : sums)
    registers.try_emplace(sum, ConstantFP::get(builder.getFloatTy(), 0));
  auto inputs = map_to_vector(statement.operands,
                              [&](StringRef name) { return read(name); });
  if (is_contained(inputs, nullptr))
    return false;
  Type *type =
      StructType::get(call.getContext(),
                      SmallVector<Type *>(sums.size(), builder.getFloatTy()));
  Value *results = emitCall(statement.mnemonic, type, inputs);
  for (auto [index, sum] : enumerate(sums))
    registers[sum] = builder.CreateExtractValue(results, index);
  return true;
}

Value *Assembler::emitValue(StringRef mnemonic, ArrayRef<Value *> inputs) {
  Type *type = inputs.front()->getType();
  if (mnemonic.starts_with("mov.") && inputs.size() == 1)
    return inputs.front();
  if (mnemonic == "selp.f64" && inputs.size() == 3)
    return builder.CreateSelect(inputs[2], inputs[0], inputs[1]);
  if (!all_of(inputs, [&](Value *input) { return input->getType() == type; }))
    return nullptr;
  if (mnemonic == "setp.equ.f64" && inputs.size() == 2)
    return builder.CreateFCmpUEQ(inputs[0], inputs[1]);
  if (type->isFloatingPointTy())
    return emitCall(mnemonic, type, inputs);
  if (!type->isIntegerTy(32))
    return nullptr;
  if (mnemonic == "bfind.shiftamt.u32")
    return builder.CreateSelect(
        builder.CreateIsNull(inputs[0]), builder.getInt32(-1),
        builder.CreateBinaryIntrinsic(Intrinsic::ctlz, inputs[0],
                                      builder.getFalse()));
  auto wide = map_to_vector(inputs, [&](Value *input) {
    return builder.CreateZExt(input, builder.getInt64Ty());
  });
  if (mnemonic == "mov.b64" && inputs.size() == 2)
    return builder.CreateOr(wide[0], builder.CreateShl(wide[1], 32));
  return mnemonic.ends_with(".u32") ? emitCarrying(mnemonic, wide) : nullptr;
}

/// add, sub, mul and mad, on inputs that are extended to 64 bits. A final `c`
/// takes the carry in, and `.cc` gives one out.
Value *Assembler::emitCarrying(StringRef mnemonic, ArrayRef<Value *> inputs) {
  StringRef op = mnemonic.split('.').first;
  bool takesCarry = op.consume_back("c");
  bool multiplies = op == "mul" || op == "mad";
  if ((!multiplies && op != "add" && op != "sub") || (takesCarry && !carry) ||
      inputs.size() != (op == "mad" ? 3 : 2) || mnemonic.contains(".wide"))
    return nullptr;
  Value *total = inputs[0];
  if (multiplies) {
    total = builder.CreateMul(inputs[0], inputs[1]);
    total = mnemonic.contains(".hi") ? builder.CreateLShr(total, 32)
                                     : builder.CreateAnd(total, UINT32_MAX);
  }
  auto step = op == "sub" ? Instruction::Sub : Instruction::Add;
  if (op != "mul")
    total = builder.CreateBinOp(step, total, inputs.back());
  if (takesCarry)
    total = builder.CreateBinOp(step, total, carry);
  if (mnemonic.contains(".cc"))
    carry = builder.CreateAnd(builder.CreateLShr(total, 32), 1);
  return builder.CreateTrunc(total, builder.getInt32Ty());
}

bool Assembler::replaceResults() {
  Type *type = call.getType();
  if (type->isVoidTy())
    return true;
  Value *result = PoisonValue::get(type);
  auto *tuple = dyn_cast<StructType>(type);
  for (auto [index, wanted] :
       enumerate(tuple ? tuple->elements() : ArrayRef(type))) {
    Value *value = registers.lookup(getOperandName(index));
    if (!value || !CastInst::isBitCastable(value->getType(), wanted))
      return false;
    value = builder.CreateBitCast(value, wanted);
    result = tuple ? builder.CreateInsertValue(result, value, index) : value;
  }
  call.replaceAllUsesWith(result);
  return true;
}

Error memplan::sim::lowerInlinePTX(Function &function) {
  for (CallInst *call : collectAll<CallInst>(function)) {
    auto *assembly = dyn_cast<InlineAsm>(call->getCalledOperand());
    if (!assembly)
      continue;
    StringRef text = assembly->getAsmString();
    if (!Assembler(*call).run(text))
      return createStringError("the inline assembly '" + text + "'");
    call->eraseFromParent();
  }
  return Error::success();
}
