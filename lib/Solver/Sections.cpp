//===- Sections.cpp - Figures for each section of time --------------------===//

#include "Solver/Sections.h"

using namespace memplan;
using namespace memplan::solver;

/// Visits the nodes that together cover a piece, in a tree whose node `n` has
/// the children `2n` and `2n + 1`, and whose leaves start at `count`.
template <typename Visit>
static void visitCover(const Piece &piece, Index count, Visit visit) {
  Index left = piece.first + count, right = piece.last + count;
  for (; left < right; left /= 2, right /= 2) {
    if (left % 2)
      visit(left++);
    if (right % 2)
      visit(--right);
  }
}

void Heights::raise(const Piece &piece, int64_t height) {
  visitCover(piece, count,
             [&](Index node) { tree[node] = std::max(tree[node], height); });
}

std::vector<int64_t> Heights::take() && {
  for (Index node = 2; node < 2 * count; ++node)
    tree[node] = std::max(tree[node], tree[node / 2]);
  tree.erase(tree.begin(), tree.begin() + count);
  return std::move(tree);
}

std::vector<int64_t> solver::getLoads(const Instance &instance) {
  std::vector<__int128> changes(instance.sectionCount + 1);
  for (const Piece &piece : instance.pieces.getAll()) {
    changes[piece.first] += piece.end - piece.begin;
    changes[piece.last] -= piece.end - piece.begin;
  }
  std::vector<int64_t> loads(instance.sectionCount);
  __int128 load = 0;
  for (Index section = 0; section < instance.sectionCount; ++section) {
    load += changes[section];
    loads[section] = std::min<__int128>(load, kMaxBytes);
  }
  return loads;
}

std::vector<int64_t> solver::getTops(const Instance &instance,
                                     std::span<const int64_t> offsets,
                                     int64_t cut) {
  Heights tops(instance.sectionCount);
  for (Index item = 0; item < instance.size(); ++item)
    if (offsets[item] < cut)
      for (const Piece &piece : instance.pieces[item])
        tops.raise(piece, addBytes(offsets[item], piece.end));
  return std::move(tops).take();
}

std::vector<int64_t> solver::getItemMaxima(const Instance &instance,
                                           std::span<const int64_t> values) {
  Index count = instance.sectionCount;
  std::vector<int64_t> tree(count);
  tree.insert(tree.end(), values.begin(), values.end());
  for (Index node = count - 1; node > 0; --node)
    tree[node] = std::max(tree[2 * node], tree[2 * node + 1]);
  std::vector<int64_t> maxima(instance.size());
  for (Index item = 0; item < instance.size(); ++item)
    for (const Piece &piece : instance.pieces[item])
      visitCover(piece, count, [&](Index node) {
        maxima[item] = std::max(maxima[item], tree[node]);
      });
  return maxima;
}
