//===- CSVWriter.cpp - Write problems and solutions as CSV ----------------===//

#include "Solver/CSVRows.h"
#include "memplan/Solver/CSV.h"

#include <algorithm>

using namespace memplan::solver;

namespace {
struct OutputColumn {
  const char *name;
  bool isWanted;
  std::function<std::string(const Buffer &, size_t index)> getCell;
};
} // namespace

static std::string quoteIfNeeded(std::string text) {
  if (looksLikeFormula(text))
    text.insert(0, 1, '\'');
  bool isPlain = text.find_first_of(",;\t\"\r\n") == std::string::npos &&
                 !text.starts_with(' ') && !text.ends_with(' ');
  if (isPlain)
    return text;
  std::string quoted = "\"";
  for (char letter : text)
    quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

static std::string toCell(std::optional<int64_t> value) {
  return value ? std::to_string(*value) : "";
}

static void appendWord(std::string &list, const std::string &word) {
  list += list.empty() ? word : " " + word;
}

static std::string formatGaps(const Buffer &buffer, size_t) {
  std::string list;
  for (const Gap &gap : buffer.gaps) {
    appendWord(list, toCell(gap.lower) + "-" + toCell(gap.upper));
    if (gap.keptBegin != gap.keptEnd)
      list += "@" + toCell(gap.keptBegin) + ":" + toCell(gap.keptEnd);
  }
  return list;
}

/// Gives each conflict a number, and each buffer the numbers of its conflicts.
static std::vector<std::string> formatConflicts(const Problem &problem) {
  std::vector<std::string> lists(problem.buffers.size());
  int64_t group = 0;
  for (auto [first, second] : problem.conflicts) {
    appendWord(lists[first], toCell(group));
    appendWord(lists[second], toCell(group++));
  }
  return lists;
}

std::string memplan::solver::writeCSV(const Problem &problem,
                                      std::span<const int64_t> offsets) {
  auto any = [&](auto has) {
    return std::ranges::any_of(problem.buffers, has);
  };
  auto number = [](auto member) {
    return [=](const Buffer &b, size_t) { return toCell(b.*member); };
  };
  std::vector<std::string> conflicts = formatConflicts(problem);
  std::vector<OutputColumn> columns = {
      {"id", true, [](const Buffer &b, size_t) { return quoteIfNeeded(b.id); }},
      {"lower", true, number(&Buffer::lower)},
      {"upper", true, number(&Buffer::upper)},
      {"size", true, number(&Buffer::size)},
      {"alignment", any([](const Buffer &b) { return b.alignment != 1; }),
       number(&Buffer::alignment)},
      {"hint", any([](const Buffer &b) { return b.hint.has_value(); }),
       number(&Buffer::hint)},
      {"gaps", any([](const Buffer &b) { return !b.gaps.empty(); }),
       formatGaps},
      {"end_limit", any([](const Buffer &b) { return b.endLimit.has_value(); }),
       number(&Buffer::endLimit)},
      {"conflicts", !problem.conflicts.empty(),
       [&](const Buffer &, size_t index) { return conflicts[index]; }},
      {"offset",
       offsets.size() == problem.buffers.size() ||
           any([](const Buffer &b) { return b.offset.has_value(); }),
       [&](const Buffer &b, size_t index) {
         return toCell(offsets.empty() ? b.offset : offsets[index]);
       }}};
  std::erase_if(columns, [](const OutputColumn &c) { return !c.isWanted; });

  std::string text;
  for (const OutputColumn &column : columns)
    text.append(column.name).push_back(',');
  text.back() = '\n';
  for (size_t index = 0; index < problem.buffers.size(); ++index) {
    for (const OutputColumn &column : columns)
      text.append(column.getCell(problem.buffers[index], index)).push_back(',');
    text.back() = '\n';
  }
  return text;
}
