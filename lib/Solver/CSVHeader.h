//===- CSVHeader.h - Find and understand a CSV's header ---------*- C++ -*-===//

#ifndef MEMPLAN_SOLVER_CSVHEADER_H
#define MEMPLAN_SOLVER_CSVHEADER_H

#include "Solver/CSVRows.h"

#include <array>

namespace memplan::solver {

enum class Field : uint8_t {
  Id,
  Lower,
  Upper,
  Size,
  Alignment,
  Offset,
  Hint,
  Gaps,
  EndLimit,
  Conflicts,
  Count,
};

/// The name under which a field is written.
std::string_view getName(Field field);

struct Header {
  /// Reads the rows below the header.
  RowReader rows;
  /// The position of each field that is present.
  std::array<std::optional<size_t>, size_t(Field::Count)> positions;
  size_t cellCount = 0;
  /// The upper ends are under the older name `end`, and are inclusive.
  bool isInclusive = false;
  std::vector<std::string> ignoredColumns;
};

/// The header is the first line that names the four required fields, with
/// commas, semicolons or tabs between them. Lines above it are a title.
std::variant<Header, CSVError> findHeader(std::string_view text);

} // namespace memplan::solver

#endif // MEMPLAN_SOLVER_CSVHEADER_H
