//===- Npy.h - NumPy's .npy files -------------------------------*- C++ -*-===//

#ifndef MEMPLAN_SUPPORT_ARRAYS_NPY_H
#define MEMPLAN_SUPPORT_ARRAYS_NPY_H

#include "memplan/Array.h"

namespace memplan {

/// Reads format versions 1 to 3, in either byte order and either axis order.
/// Two untyped bytes, which is how NumPy saves a bfloat16, are read as bf16.
/// Records, strings, objects and dates are refused.
llvm::Expected<Array> readNpy(llvm::StringRef contents);

/// NumPy has no bfloat16, so bf16 is widened to f32, which loses nothing.
void writeNpy(const Array &array, llvm::raw_ostream &os);

/// `array`, as elements of type `wanted`. Integers may differ in sign where
/// `wanted` has none, and f32 is rounded to bf16. Nothing else is converted.
std::optional<Array> adaptElements(Array array, ElementType wanted);

} // namespace memplan

#endif // MEMPLAN_SUPPORT_ARRAYS_NPY_H
