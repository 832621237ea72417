//===- CSVRows.h - Split text into rows of cells ----------------*- C++ -*-===//

#ifndef MEMPLAN_SOLVER_CSVROWS_H
#define MEMPLAN_SOLVER_CSVROWS_H

#include "memplan/Solver/CSV.h"

namespace memplan::solver {

struct Cell {
  /// Without the quotes and the spaces around it.
  std::string text;
  size_t line = 1;
  size_t column = 1;

  CSVError refuse(std::string message, std::optional<Kind> kind = {}) const {
    return {line, column, kind, std::move(message)};
  }
};

/// Reads RFC 4180, with any delimiter and any kind of line ending.
class RowReader {
public:
  /// `line` is the number of the text's first line.
  RowReader(std::string_view text, char delimiter, size_t line)
      : text(text), delimiter(delimiter), line(line) {}

  bool isAtEnd() const { return at == text.size(); }

  /// Replaces `cells` by the next row, which has at least one.
  std::optional<CSVError> readRow(std::vector<Cell> &cells);

private:
  bool isAtEndOfCell() const;
  void skipSpaces();
  void advance();
  std::optional<CSVError> readQuoted(Cell &cell);
  void readPlain(Cell &cell);

  std::string_view text;
  char delimiter;
  size_t line;
  size_t at = 0;
  size_t lineStart = 0;
};

/// Whether a spreadsheet would compute this cell. An apostrophe before it keeps
/// it text, and is written and read so.
inline bool looksLikeFormula(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of('\''), text.size()));
  return text.find_first_of("=+-@\t\r") == 0 &&
         text.find_first_not_of("0123456789", 1) != std::string_view::npos;
}

} // namespace memplan::solver

#endif // MEMPLAN_SOLVER_CSVROWS_H
