//===- ReadPTX.cpp - A kernel's parameters in PTX -------------------------===//
//
// One pass over the text follows each parameter from `ld.param`, through moves
// and additions, to the loads and stores that use it as an address. Compilers
// give each value a register of its own, so that finds the common cases; what
// it misses is taken on trust.
//
//===----------------------------------------------------------------------===//

#include "Backend/CUDA/OwnKernels/CompiledKernel.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;
using namespace memplan;

using Words = SmallVector<StringRef, 8>;

static Words splitWords(StringRef text, StringRef separators = " \t\r\n,") {
  Words words;
  SplitString(text, words, separators);
  return words;
}

static std::string removeComments(StringRef text) {
  std::string code;
  while (!text.empty()) {
    if (text.starts_with("//")) {
      text = text.substr(text.find('\n'));
    } else if (text.starts_with("/*")) {
      text = text.split("*/").second;
    } else {
      code += text.front();
      text = text.drop_front();
    }
  }
  return code;
}

/// The bytes of a type such as `f32`, or zero for another word.
static int64_t getTypeBytes(StringRef word) {
  int64_t bits = 0;
  bool isType = word.find_first_of("bfsu") == 0 &&
                !word.drop_front().getAsInteger(10, bits) && bits <= 128;
  return isType ? bits / 8 : 0;
}

/// Reads `.param .u64 .ptr .global .align 16 name`, and returns the name.
static StringRef readParameter(StringRef text, CompiledParameter &parameter) {
  auto [declaration, length] = text.split('[');
  Words words = splitWords(declaration, " \t\r\n.");
  for (auto [index, word] : enumerate(words)) {
    if (index + 1 == words.size())
      break;
    if (int64_t bytes = getTypeBytes(word)) {
      parameter.bytes = bytes;
      if (!word.starts_with("b"))
        parameter.isFloat = word.starts_with("f");
    } else if (word == "ptr") {
      parameter.isPointer = true;
    } else if (word == "align" && parameter.isPointer) {
      words[index + 1].getAsInteger(10, parameter.alignment);
    }
    parameter.space = StringSwitch<int64_t>(word)
                          .Case("shared", 3)
                          .Case("const", 4)
                          .Case("local", 5)
                          .Default(parameter.space);
  }
  if (uint16_t count = 0; !length.consumeInteger(10, count))
    parameter.bytes *= count;
  return words.empty() ? "" : words.back();
}

namespace {
class AddressTracker {
public:
  /// Maps a parameter's name, or a register that holds an address inside its
  /// buffer, to the parameter.
  StringMap<CompiledParameter *> holders;

  void visit(StringRef statement);

private:
  void noteAccess(ArrayRef<StringRef> opcode, CompiledParameter &parameter);
};
} // namespace

void AddressTracker::noteAccess(ArrayRef<StringRef> opcode,
                                CompiledParameter &parameter) {
  parameter.isPointer = true;
  parameter.isRead |= opcode.front() != "st";
  parameter.isWritten |= opcode.front() != "ld";
  if (opcode.back().starts_with("f") && getTypeBytes(opcode.back()) > 0)
    parameter.floatBytes.push_back(getTypeBytes(opcode.back()));
}

void AddressTracker::visit(StringRef statement) {
  // Labels and predicates come before the opcode.
  Words all = splitWords(statement, " \t\r\n,{}");
  ArrayRef<StringRef> words = ArrayRef(all).drop_while([](StringRef word) {
    return word.starts_with("@") || word.ends_with(":");
  });
  if (words.size() < 3)
    return;
  Words opcode = splitWords(words.front(), ".");
  if (opcode.empty())
    return;
  CompiledParameter *addressed = holders.lookup(
      statement.split('[').second.split(']').first.split('+').first.trim());
  bool isAccess = is_contained({"ld", "st", "atom", "red"}, opcode.front());
  bool loadsParameter = opcode.front() == "ld" && is_contained(opcode, "param");
  if (isAccess && !loadsParameter && addressed)
    noteAccess(opcode, *addressed);

  CompiledParameter *held = loadsParameter ? addressed : nullptr;
  if (is_contained({"add", "cvta", "mov"}, opcode.front()) ||
      (opcode.front() == "mad" && words.size() == 5))
    for (StringRef source : words.drop_front(opcode.front() == "mad" ? 4 : 2))
      held = held ? held : holders.lookup(source);
  holders[words[1]] = held;
}

std::optional<CompiledKernel>
memplan::readPTXKernel(StringRef ptx, StringRef name, ArrayRef<bool> isBuffer) {
  std::string code = removeComments(ptx);
  for (StringRef entry : drop_begin(split(code, ".entry"))) {
    auto [head, rest] = entry.split('(');
    if (head.trim() != name)
      continue;
    auto [list, body] = rest.split(')');
    Words declarations = splitWords(list.trim(), ",");
    CompiledKernel kernel(declarations.size());
    AddressTracker tracker;
    for (auto [index, declaration] : enumerate(declarations)) {
      StringRef parameter = readParameter(declaration, kernel[index]);
      if (index < isBuffer.size() && isBuffer[index])
        tracker.holders[parameter] = &kernel[index];
    }
    for (StringRef statement : split(body, ';'))
      tracker.visit(statement);
    return kernel;
  }
  return std::nullopt;
}
