//===- StateTree.cpp - Facts about byte ranges, cheap to copy -------------===//

#include "Verify/StateTree.h"

#include "llvm/Support/MathExtras.h"

using namespace memplan;
using llvm::SmallVector;
using llvm::SmallVectorImpl;

StateTree::StateTree(std::vector<RankedRange> ranges, uint32_t shown,
                     uint32_t hidden)
    : ranges(std::move(ranges)), shown(shown), hidden(hidden),
      height(llvm::Log2_64_Ceil(std::max<size_t>(this->ranges.size(), 1))) {}

static bool liesRight(unsigned cell, unsigned level) {
  return cell >> (level - 1) & 1;
}

StateTree::Cell StateTree::get(State state, unsigned cell) const {
  for (unsigned level = height; level > 0 && state; --level)
    state = liesRight(cell, level) ? nodes[state].right : nodes[state].left;
  return {nodes[state].left, nodes[state].right};
}

State StateTree::addLeaf(Cell value, unsigned reach) {
  if (!value.flags)
    return 0;
  bool isShown = (value.flags & (shown | hidden)) == shown;
  nodes.push_back({value.flags, value.cause, isShown ? reach : 0});
  return nodes.size() - 1;
}

State StateTree::addBranch(State left, State right) {
  if (!left && !right)
    return 0;
  nodes.push_back(
      {left, right, std::max(nodes[left].reach, nodes[right].reach)});
  return nodes.size() - 1;
}

State StateTree::set(State state, unsigned cell, Cell value) {
  return get(state, cell) == value ? state : set(state, height, cell, value);
}

State StateTree::set(State state, unsigned level, unsigned cell, Cell value) {
  if (level == 0)
    return addLeaf(value, ranges[cell].reach);
  Node node = nodes[state];
  if (liesRight(cell, level))
    return addBranch(node.left, set(node.right, level - 1, cell, value));
  return addBranch(set(node.left, level - 1, cell, value), node.right);
}

State StateTree::joinLeaves(State lhs, State rhs) {
  Node one = nodes[lhs], other = nodes[rhs];
  uint32_t flags = one.left | other.left;
  if (flags == one.left || flags == other.left)
    return flags == one.left ? lhs : rhs;
  return addLeaf({flags, one.right ? one.right : other.right},
                 std::max(one.reach, other.reach));
}

State StateTree::join(State lhs, State rhs, unsigned level) {
  if (lhs == rhs || !lhs || !rhs)
    return lhs ? lhs : rhs;
  if (level == 0)
    return joinLeaves(lhs, rhs);

  // A later sweep joins states that differ widely, but in much the same way at
  // one node as at the next. Only a join that forks is worth remembering.
  Node one = nodes[lhs], other = nodes[rhs];
  bool forks = one.left != other.left && one.right != other.right;
  if (State known = forks ? joins.lookup({lhs, rhs}) : 0)
    return known;
  State left = join(one.left, other.left, level - 1);
  State right = join(one.right, other.right, level - 1);
  State joined = lhs;
  if (left != one.left || right != one.right)
    joined = left == other.left && right == other.right
                 ? rhs
                 : addBranch(left, right);
  if (forks)
    joins[{lhs, rhs}] = joined;
  return joined;
}

SmallVector<unsigned> StateTree::find(State state, RankedRange range) const {
  SmallVector<unsigned> found;
  find(state, height, 0, range, found);
  return found;
}

void StateTree::find(State state, unsigned level, unsigned first,
                     RankedRange range,
                     SmallVectorImpl<unsigned> &found) const {
  const Node &node = nodes[state];
  if (node.reach <= range.rank || ranges[first].rank >= range.reach)
    return;
  if (level == 0)
    return found.push_back(first);
  find(node.left, level - 1, first, range, found);
  find(node.right, level - 1, first + (1U << (level - 1)), range, found);
}
