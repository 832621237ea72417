//===- CSVHeader.cpp - Find and understand a CSV's header -----------------===//

#include "Solver/CSVHeader.h"

#include <algorithm>

using namespace memplan;
using namespace memplan::solver;

static constexpr size_t kMaxTitleLines = 100;
static constexpr size_t kRequiredFieldCount = size_t(Field::Size) + 1;

/// Each field's own name comes before its older ones.
static constexpr std::pair<std::string_view, Field> kFieldNames[] = {
    {"id", Field::Id},
    {"buffer", Field::Id},
    {"buffer_id", Field::Id},
    {"lower", Field::Lower},
    {"start", Field::Lower},
    {"begin", Field::Lower},
    {"upper", Field::Upper},
    {"end", Field::Upper},
    {"size", Field::Size},
    {"alignment", Field::Alignment},
    {"offset", Field::Offset},
    {"hint", Field::Hint},
    {"gaps", Field::Gaps},
    {"end_limit", Field::EndLimit},
    {"conflicts", Field::Conflicts}};

std::string_view solver::getName(Field field) {
  return std::ranges::find(kFieldNames, field,
                           [](const auto &entry) { return entry.second; })
      ->first;
}

/// `Buffer ID` becomes `buffer_id`.
static std::string normalizeName(std::string name) {
  for (char &letter : name) {
    if (letter >= 'A' && letter <= 'Z')
      letter += 'a' - 'A';
    if (letter == ' ' || letter == '-')
      letter = '_';
  }
  return name;
}

namespace {
/// A line read as if it were the header.
struct HeaderCandidate {
  Header header;
  size_t requiredCount = 0;
  std::optional<CSVError> fault;
};
} // namespace

static HeaderCandidate readAsHeader(const RowReader &reader) {
  HeaderCandidate candidate{{reader}};
  Header &header = candidate.header;
  std::vector<Cell> cells;
  if (header.rows.readRow(cells))
    return candidate;
  header.cellCount = cells.size();
  for (size_t position = 0; position < cells.size(); ++position) {
    const Cell &cell = cells[position];
    std::string name = normalizeName(cell.text);
    const auto *known = std::ranges::find(
        kFieldNames, name, [](const auto &entry) { return entry.first; });
    if (known == std::end(kFieldNames)) {
      if (!name.empty())
        header.ignoredColumns.push_back(cell.text);
    } else if (header.positions[size_t(known->second)]) {
      candidate.fault = cell.refuse("two columns give '" +
                                    std::string(getName(known->second)) + "'");
    } else {
      header.positions[size_t(known->second)] = position;
      header.isInclusive |= name == "end";
      candidate.requiredCount += size_t(known->second) < kRequiredFieldCount;
    }
  }
  for (size_t field = kRequiredFieldCount; field-- > 0;)
    if (!header.positions[field])
      candidate.fault = cells.front().refuse(
          "the header has no '" + std::string(getName(Field(field))) +
          "' column; it needs id, lower, upper and size");
  return candidate;
}

static std::string_view dropLine(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_of("\r\n"), text.size()));
  text.remove_prefix(text.starts_with("\r\n") ? 2 : !text.empty());
  return text;
}

std::variant<Header, CSVError> solver::findHeader(std::string_view text) {
  if (std::string_view mark = "\xEF\xBB\xBF"; text.starts_with(mark))
    text.remove_prefix(mark.size());
  CSVError error{.message = "no header; expected id,lower,upper,size"};
  size_t mostRequired = 0;
  for (size_t line = 1; line <= kMaxTitleLines && !text.empty(); ++line) {
    for (char delimiter : {',', ';', '\t'}) {
      HeaderCandidate candidate = readAsHeader({text, delimiter, line});
      if (candidate.requiredCount <= mostRequired)
        continue;
      if (!candidate.fault)
        return std::move(candidate.header);
      mostRequired = candidate.requiredCount;
      error = *candidate.fault;
    }
    text = dropLine(text);
  }
  return error;
}
