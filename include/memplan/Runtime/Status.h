//===- Status.h - The runtime's errors, as values ---------------*- C++ -*-===//

#ifndef MEMPLAN_RUNTIME_STATUS_H
#define MEMPLAN_RUNTIME_STATUS_H

#include <optional>
#include <string>
#include <utility>

namespace memplan::runtime {

/// Success, or what went wrong.
class [[nodiscard]] Status {
public:
  Status() = default;
  Status(std::string kind, std::string detail, int driverResult = 0)
      : kind(std::move(kind)), detail(std::move(detail)),
        driverResult(driverResult) {}

  bool ok() const { return kind.empty(); }
  /// Such as `misaligned` or `driver-failed`.
  const std::string &getKind() const { return kind; }
  const std::string &getDetail() const { return detail; }
  /// `[kind] detail`.
  std::string getMessage() const {
    return ok() ? "success" : "[" + kind + "] " + detail;
  }
  /// The CUresult, where a driver call failed.
  int getDriverResult() const { return driverResult; }

private:
  std::string kind;
  std::string detail;
  int driverResult = 0;
};

/// A value, or why there is none.
template <typename T>
class [[nodiscard]] Result {
public:
  Result(T value) : value(std::move(value)) {}
  Result(Status failure) : failure(std::move(failure)) {}

  bool ok() const { return value.has_value(); }
  const Status &status() const { return failure; }

  T &operator*() & { return *value; }
  T &&operator*() && { return std::move(*value); }
  T *operator->() { return &*value; }

private:
  std::optional<T> value;
  Status failure;
};

} // namespace memplan::runtime

#endif // MEMPLAN_RUNTIME_STATUS_H
