//===- CSVRows.cpp - Split text into rows of cells ------------------------===//

#include "Solver/CSVRows.h"

using namespace memplan::solver;

static constexpr size_t kMaxCells = 20'000;

bool RowReader::isAtEndOfCell() const {
  return isAtEnd() || text[at] == delimiter || text[at] == '\n' ||
         text[at] == '\r';
}

void RowReader::skipSpaces() {
  while (!isAtEndOfCell() && (text[at] == ' ' || text[at] == '\t'))
    ++at;
}

void RowReader::advance() {
  char letter = text[at++];
  if (letter == '\n' || (letter == '\r' && (isAtEnd() || text[at] != '\n'))) {
    ++line;
    lineStart = at;
  }
}

std::optional<CSVError> RowReader::readQuoted(Cell &cell) {
  for (++at;; advance()) {
    if (isAtEnd())
      return cell.refuse("this quote is never closed");
    if (text.substr(at, 2) == R"("")")
      ++at;
    else if (text[at] == '"')
      break;
    cell.text += text[at];
  }
  ++at;
  skipSpaces();
  if (!isAtEndOfCell())
    return CSVError{line, at - lineStart + 1, std::nullopt,
                    "text follows a closing quote; write a quote within "
                    "quotes as \"\""};
  return std::nullopt;
}

void RowReader::readPlain(Cell &cell) {
  size_t start = at;
  while (!isAtEndOfCell())
    ++at;
  std::string_view plain = text.substr(start, at - start);
  cell.text = plain.substr(0, plain.find_last_not_of(" \t") + 1);
}

std::optional<CSVError> RowReader::readRow(std::vector<Cell> &cells) {
  cells.clear();
  for (;; ++at) {
    skipSpaces();
    Cell &cell = cells.emplace_back(Cell{"", line, at - lineStart + 1});
    if (cells.size() > kMaxCells)
      return cell.refuse("a row may have at most " + std::to_string(kMaxCells) +
                         " cells");
    if (isAtEnd() || text[at] != '"')
      readPlain(cell);
    else if (std::optional<CSVError> error = readQuoted(cell))
      return error;
    if (isAtEnd() || text[at] != delimiter)
      break;
  }
  for (size_t last = line; !isAtEnd() && line == last;)
    advance();
  return std::nullopt;
}
