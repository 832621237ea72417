//===- Nesting.cpp - The limit on how deeply a program nests --------------===//

#include "Support/Nesting.h"

#include "mlir/Bytecode/BytecodeReader.h"

using namespace mlir;
using namespace memplan;

/// The position of the quote that closes the string which opens at `start`.
static size_t skipString(StringRef text, size_t start) {
  while ((start = text.find('"', start + 1)) != StringRef::npos) {
    size_t backslashes = start - 1 - text.find_last_not_of('\\', start);
    if (backslashes % 2 == 0)
      return start;
  }
  return text.size();
}

/// The position at which the text first nests too deeply, if it does. Each
/// operator of an affine expression is one more level, as each bracket is.
static std::optional<size_t> findDeepNesting(StringRef text) {
  int brackets = 0, operators = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    char c = text[at], next = at + 1 < text.size() ? text[at + 1] : '\0';
    if (c == '"')
      at = skipString(text, at);
    else if (c == '/' && next == '/')
      at = std::min(text.find('\n', at), text.size());
    else if ((c == '-' && next == '>') ||
             ((c == '<' || c == '>') && next == '='))
      ++at;
    else if (c == '(' || c == '[' || c == '{' || c == '<')
      ++brackets;
    else if (c == ')' || c == ']' || c == '}' || c == '>')
      brackets = std::max(brackets - 1, 0);
    else if (c == '+' || c == '-' || c == '*')
      ++operators;
    else if (c == ',' || c == ':' || c == '=')
      operators = 0;
    if (brackets > kDeepestNesting || operators > kDeepestNesting)
      return at;
  }
  return std::nullopt;
}

static LogicalResult refuseNesting(Location loc) {
  return emitError(loc) << "this is nested deeper than the limit of "
                        << kDeepestNesting;
}

LogicalResult memplan::checkNesting(llvm::MemoryBufferRef source,
                                    MLIRContext *context) {
  std::optional<size_t> at =
      isBytecode(source) ? std::nullopt : findDeepNesting(source.getBuffer());
  if (!at)
    return success();
  StringRef before = source.getBuffer().take_front(*at);
  return refuseNesting(
      FileLineColLoc::get(context, source.getBufferIdentifier(),
                          before.count('\n') + 1, *at - before.rfind('\n')));
}

LogicalResult memplan::checkNesting(Operation *root) {
  SmallVector<std::pair<Operation *, int>> pending = {{root, 0}};
  while (!pending.empty()) {
    auto [op, depth] = pending.pop_back_val();
    if (depth > kDeepestNesting)
      return refuseNesting(op->getLoc());
    for (Region &region : op->getRegions())
      for (Operation &nested : region.getOps())
        if (nested.getNumRegions() != 0)
          pending.emplace_back(&nested, depth + 1);
  }
  return success();
}
