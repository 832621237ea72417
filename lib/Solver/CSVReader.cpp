//===- CSVReader.cpp - Read a problem from CSV ----------------------------===//

#include "Solver/CSVHeader.h"
#include "memplan/Range/Units.h"

#include <algorithm>
#include <charconv>
#include <unordered_map>

using namespace memplan;
using namespace memplan::solver;

static constexpr size_t kMaxConflicts = 20'000'000;

namespace {
/// Turns rows into buffers. It goes on to the end of a row after an error, and
/// keeps the first.
class BufferReader {
public:
  explicit BufferReader(const Header &header) : header(header) {}

  std::optional<CSVError> addRow(std::span<const Cell> row);
  std::optional<CSVError> findTotalRow() const;
  Problem takeProblem() { return std::move(problem); }

private:
  const Cell *findCell(Field field) const;
  void refuse(Field field, const std::string &complaint,
              std::optional<Kind> kind = {});
  std::optional<int64_t> readNumber(Field field);
  int64_t readRequired(Field field);
  int64_t toExclusive(Field field, int64_t upper);
  void readId(Buffer &buffer);
  void readLifetime(Buffer &buffer);
  void readPlacement(Buffer &buffer);
  void readGaps(Buffer &buffer);
  void readConflicts();

  const Header &header;
  std::span<const Cell> cells;
  std::optional<CSVError> error;
  Problem problem;
  size_t gapCount = 0;
  /// The rows that are named like a total, and the sum of the others' sizes.
  std::vector<std::pair<int64_t, CSVError>> totals;
  CheckedInt sizeSum = 0;
  std::unordered_map<std::string, size_t> lineOfId;
  std::unordered_map<std::string, std::vector<size_t>> conflictGroups;
};
} // namespace

/// Quotes a user's text for a message of one short line.
static std::string excerpt(std::string_view text) {
  constexpr size_t kLength = 40;
  std::string shown(text.substr(0, kLength));
  std::ranges::replace_if(
      shown, [](unsigned char letter) { return letter < ' '; }, '?');
  return "'" + shown + (text.size() > kLength ? "...'" : "'");
}

/// Removes the first word from `text` and returns it.
static std::string_view takeWord(std::string_view &text) {
  constexpr std::string_view kSpaces = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
  std::string_view word = text.substr(0, text.find_first_of(kSpaces));
  text.remove_prefix(word.size());
  return word;
}

static bool takeInteger(std::string_view &text, int64_t &value) {
  auto [end, fault] =
      std::from_chars(text.data(), text.data() + text.size(), value);
  text.remove_prefix(end - text.data());
  return fault == std::errc();
}

static bool takeMark(std::string_view &text, char mark) {
  bool isThere = text.starts_with(mark);
  text.remove_prefix(isThere);
  return isThere;
}

/// Reads `lo-hi` or `lo-hi@a:b`.
static std::optional<Gap> parseGap(std::string_view text) {
  Gap gap;
  bool isValid = takeInteger(text, gap.lower) && takeMark(text, '-') &&
                 takeInteger(text, gap.upper);
  if (isValid && takeMark(text, '@'))
    isValid = takeInteger(text, gap.keptBegin) && takeMark(text, ':') &&
              takeInteger(text, gap.keptEnd);
  return isValid && text.empty() ? std::optional(gap) : std::nullopt;
}

/// Null where the cell is empty or missing.
const Cell *BufferReader::findCell(Field field) const {
  std::optional<size_t> position = header.positions[size_t(field)];
  bool isThere =
      position && *position < cells.size() && !cells[*position].text.empty();
  return isThere ? &cells[*position] : nullptr;
}

void BufferReader::refuse(Field field, const std::string &complaint,
                          std::optional<Kind> kind) {
  if (error)
    return;
  size_t position =
      std::min(*header.positions[size_t(field)], cells.size() - 1);
  std::string subject(getName(field));
  if (const Cell *cell = findCell(field))
    subject += " " + excerpt(cell->text);
  error = cells[position].refuse(subject + " " + complaint, kind);
}

std::optional<int64_t> BufferReader::readNumber(Field field) {
  const Cell *cell = findCell(field);
  if (!cell)
    return std::nullopt;
  std::string_view text = cell->text;
  int64_t plain = 0;
  if (std::string_view rest = text; takeInteger(rest, plain) && rest.empty())
    return plain;
  std::optional<CheckedInt> value = parseSize(text);
  if (text.ends_with(".000"))
    refuse(field, "may or may not be in thousands; write digits only");
  else if (!value && explainBadSize(text).starts_with("is ambiguous"))
    refuse(field, explainBadSize(text));
  else if (!value)
    refuse(field, "is not a whole number; write digits only, as in 65536");
  else if (value->overflowed())
    refuse(field, "does not fit in 63 bits", Kind::ArithmeticOverflow);
  return value ? value->get() : std::nullopt;
}

int64_t BufferReader::readRequired(Field field) {
  std::optional<int64_t> value = readNumber(field);
  if (!value)
    refuse(field, "is missing");
  return value.value_or(0);
}

int64_t BufferReader::toExclusive(Field field, int64_t upper) {
  CheckedInt exclusive = CheckedInt(upper) + header.isInclusive;
  if (exclusive.overflowed())
    refuse(field, "ends after 2^63 - 1", Kind::ArithmeticOverflow);
  return exclusive.valueOr(upper);
}

void BufferReader::readId(Buffer &buffer) {
  const Cell *cell = findCell(Field::Id);
  if (!cell)
    return refuse(Field::Id, "is missing");
  buffer.id = cell->text;
  if (buffer.id.starts_with('\'') && looksLikeFormula(buffer.id.substr(1)))
    buffer.id.erase(0, 1);
  if (auto [first, isNew] = lineOfId.emplace(buffer.id, cell->line); !isNew)
    refuse(Field::Id, "is also on line " + std::to_string(first->second));
}

void BufferReader::readLifetime(Buffer &buffer) {
  buffer.lower = readRequired(Field::Lower);
  buffer.upper = toExclusive(Field::Upper, readRequired(Field::Upper));
  if (buffer.upper < buffer.lower)
    refuse(Field::Upper,
           "is before the start at " + std::to_string(buffer.lower));
}

void BufferReader::readPlacement(Buffer &buffer) {
  auto checkSign = [&](Field field, std::optional<int64_t> value) {
    if (value.value_or(0) < 0)
      refuse(field, "is negative", Kind::InvalidSize);
    return value;
  };
  buffer.size = *checkSign(Field::Size, readRequired(Field::Size));
  buffer.alignment = readNumber(Field::Alignment).value_or(1);
  if (buffer.alignment < 1)
    refuse(Field::Alignment, "is below 1", Kind::InvalidAlignment);
  buffer.offset = checkSign(Field::Offset, readNumber(Field::Offset));
  buffer.endLimit = checkSign(Field::EndLimit, readNumber(Field::EndLimit));
  // minimalloc writes -1 for no hint.
  if (std::optional<int64_t> hint = readNumber(Field::Hint); hint >= 0)
    buffer.hint = hint;
}

void BufferReader::readGaps(Buffer &buffer) {
  const Cell *cell = findCell(Field::Gaps);
  std::string_view rest = cell ? std::string_view(cell->text) : "";
  for (std::string_view word; !(word = takeWord(rest)).empty();) {
    std::optional<Gap> gap = parseGap(word);
    if (!gap)
      return refuse(Field::Gaps, "has " + excerpt(word) +
                                     ", which is neither lo-hi nor lo-hi@a:b");
    gap->upper = toExclusive(Field::Gaps, gap->upper);
    if (gap->lower < buffer.lower || gap->upper < gap->lower ||
        gap->upper > buffer.upper)
      refuse(Field::Gaps,
             "has " + excerpt(word) + ", which is not a part of the lifetime");
    if (gap->keptBegin < 0 || gap->keptEnd < gap->keptBegin ||
        gap->keptEnd > buffer.size)
      refuse(Field::Gaps,
             "has " + excerpt(word) + ", which keeps bytes outside the buffer");
    buffer.gaps.push_back(*gap);
  }
  std::ranges::sort(buffer.gaps, {}, [](const Gap &gap) {
    return std::pair(gap.lower, gap.upper);
  });
  auto overlap = [](const Gap &a, const Gap &b) { return b.lower < a.upper; };
  if (std::ranges::adjacent_find(buffer.gaps, overlap) != buffer.gaps.end())
    refuse(Field::Gaps, "has gaps that overlap");
  gapCount += buffer.gaps.size();
}

/// Buffers that share a label conflict with each other.
void BufferReader::readConflicts() {
  const Cell *cell = findCell(Field::Conflicts);
  std::string_view rest = cell ? std::string_view(cell->text) : "";
  size_t index = problem.buffers.size();
  for (std::string_view label; !(label = takeWord(rest)).empty();) {
    std::vector<size_t> &group = conflictGroups[std::string(label)];
    if (!group.empty() && group.back() == index)
      continue;
    if (problem.conflicts.size() + group.size() > kMaxConflicts)
      return refuse(Field::Conflicts, "makes more than " +
                                          std::to_string(kMaxConflicts) +
                                          " pairs conflict");
    for (size_t other : group)
      problem.conflicts.emplace_back(other, index);
    group.push_back(index);
  }
}

/// Whether this is what a spreadsheet calls its row of sums.
static bool namesTotal(std::string id) {
  std::erase_if(id, [](unsigned char letter) {
    return std::ispunct(letter) || letter == ' ';
  });
  std::ranges::transform(id, id.begin(), [](unsigned char letter) {
    return std::tolower(letter);
  });
  return id == "total" || id == "totals" || id == "grandtotal" || id == "sum";
}

std::optional<CSVError> BufferReader::findTotalRow() const {
  for (const auto &[size, complaint] : totals)
    if (problem.buffers.size() > 2 && sizeSum.get() == size)
      return complaint;
  return std::nullopt;
}

std::optional<CSVError> BufferReader::addRow(std::span<const Cell> row) {
  auto isFilled = [](const Cell &cell) { return !cell.text.empty(); };
  if (std::ranges::none_of(row, isFilled))
    return std::nullopt;
  for (size_t position = header.cellCount; position < row.size(); ++position)
    if (isFilled(row[position]))
      return row[position].refuse("the header has only " +
                                  std::to_string(header.cellCount) +
                                  " columns; quote a cell that has delimiters");
  cells = row;
  Buffer buffer;
  readId(buffer);
  readLifetime(buffer);
  readPlacement(buffer);
  readGaps(buffer);
  readConflicts();
  if (namesTotal(buffer.id))
    totals.emplace_back(
        buffer.size,
        findCell(Field::Id)->refuse(excerpt(buffer.id) +
                                    " is the sum of other rows, and no buffer; "
                                    "delete this row, or rename it"));
  else
    sizeSum += buffer.size;
  problem.buffers.push_back(std::move(buffer));
  if (problem.buffers.size() + gapCount > kMaxBuffers)
    return row.front().refuse("a problem may have at most " +
                              std::to_string(kMaxBuffers) +
                              " buffers and gaps");
  return error;
}

std::variant<Problem, CSVError>
solver::readCSV(std::string_view text,
                std::vector<std::string> *ignoredColumns) {
  std::variant<Header, CSVError> found = findHeader(text);
  if (auto *error = std::get_if<CSVError>(&found))
    return std::move(*error);
  Header &header = std::get<Header>(found);
  if (ignoredColumns)
    *ignoredColumns = header.ignoredColumns;

  BufferReader reader(header);
  std::vector<Cell> row;
  while (!header.rows.isAtEnd()) {
    std::optional<CSVError> error = header.rows.readRow(row);
    if (!error)
      error = reader.addRow(row);
    if (error)
      return std::move(*error);
  }
  if (std::optional<CSVError> error = reader.findTotalRow())
    return std::move(*error);
  return reader.takeProblem();
}
