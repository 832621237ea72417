//===- Array.h - Dense arrays in host memory --------------------*- C++ -*-===//

#ifndef MEMPLAN_ARRAY_H
#define MEMPLAN_ARRAY_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <vector>

namespace memplan {

/// A type of number, as a model takes it or a file stores it.
struct ElementType {
  /// `Signless` is MLIR's plain integer. It reads as signed.
  enum Class : uint8_t {
    Bool,
    Signless,
    Signed,
    Unsigned,
    Float,
    BFloat,
    Complex
  };

  Class kind = Float;
  int bytes = 4;

  /// Reads MLIR's spelling, such as `f32` or `complex<f64>`.
  static std::optional<ElementType> fromName(llvm::StringRef name);
  std::string getName() const;

  bool isInteger() const { return kind < Float; }
  /// The type of a complex number's halves, or else this type.
  ElementType getPart() const {
    return kind == Complex ? ElementType{Float, bytes / 2} : *this;
  }

  bool operator==(const ElementType &) const = default;
};

/// Row-major and little-endian. Its *numbers* are its elements, or the two
/// halves of each complex one.
struct Array {
  ElementType element;
  std::vector<int64_t> shape;
  std::string bytes;

  /// Refuses a shape that is negative, or larger than this machine's memory.
  static llvm::Expected<Array> zeros(ElementType element,
                                     llvm::ArrayRef<int64_t> shape);

  size_t countNumbers() const { return bytes.size() / element.getPart().bytes; }
  double get(size_t index) const;
  /// Rounds `value` to the element type.
  void set(size_t index, double value);

  /// Such as `f32[2, 3]`.
  std::string describeType() const;
};

/// The bytes of physical memory. Asking for more would end the process.
int64_t getHostMemoryBytes();

} // namespace memplan

#endif // MEMPLAN_ARRAY_H
