//===- LiveBytes.cpp - The bytes that are live at each step ---------------===//

#include "Analysis/Memory/LiveBytes.h"

#include <algorithm>

using namespace memplan;

void LiveBytes::add(int begin, int end, int64_t bytes) {
  if (begin < end && bytes != 0)
    add({1, 0, size}, begin, end, bytes);
}

void LiveBytes::add(Span span, int begin, int end, int64_t bytes) {
  if (end <= span.begin || span.end <= begin)
    return;
  Node &node = nodes[span.node];
  if (begin <= span.begin && span.end <= end) {
    node.added += bytes;
    node.peak += bytes;
    return;
  }
  add(span.left(), begin, end, bytes);
  add(span.right(), begin, end, bytes);
  node.peak = node.added + std::max(nodes[span.left().node].peak,
                                    nodes[span.right().node].peak);
}

int64_t LiveBytes::getPeak(int begin, int end) const {
  return begin < end ? getPeak({1, 0, size}, begin, end) : 0;
}

int64_t LiveBytes::getPeak(Span span, int begin, int end) const {
  const Node &node = nodes[span.node];
  if (begin <= span.begin && span.end <= end)
    return node.peak;
  Span left = span.left(), right = span.right();
  if (end <= left.end)
    return node.added + getPeak(left, begin, end);
  if (right.begin <= begin)
    return node.added + getPeak(right, begin, end);
  return node.added +
         std::max(getPeak(left, begin, end), getPeak(right, begin, end));
}
