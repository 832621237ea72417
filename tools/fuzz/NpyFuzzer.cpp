//===- NpyFuzzer.cpp - Fuzzes the .npy reader -----------------------------===//
//
// Whatever is accepted must come back the same from our own writer.
//
//===----------------------------------------------------------------------===//

#include "Support/Arrays/Npy.h"

#include "llvm/Support/raw_ostream.h"

using namespace memplan;

static void checkFile(llvm::StringRef contents) {
  std::optional<Array> array = llvm::expectedToOptional(readNpy(contents));
  if (!array)
    return;
  std::string written;
  llvm::raw_string_ostream os(written);
  writeNpy(*array, os);
  Array again = llvm::cantFail(readNpy(written));
  // Widening bf16 may change a NaN's bits.
  bool isWidened = array->element.kind == ElementType::BFloat;
  if (again.shape != array->shape ||
      again.countNumbers() != array->countNumbers() ||
      (!isWidened && again.bytes != array->bytes))
    std::abort();
}

/// Random bytes seldom pass the header, so they also choose a well-formed one:
/// a type, an order and up to three small sizes.
static std::string buildFile(llvm::StringRef data) {
  static constexpr const char *kTypes[] = {"|b1", "|i1", ">i2", "<u4", ">u8",
                                           "<f2", "|V2", ">f4", "<c8", ">c16"};
  const unsigned char *choices = data.bytes_begin();
  std::string header =
      std::string("{'descr': '") + kTypes[choices[0] % std::size(kTypes)] +
      "', 'fortran_order': " + (choices[1] % 2 == 0 ? "False" : "True") +
      ", 'shape': (";
  for (int dim = 0; dim < choices[1] / 2 % 4; ++dim)
    header += std::to_string(choices[2 + dim] % 5) + ",";
  header += ")}";
  return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size()) +
         '\0' + header + data.drop_front(5).str();
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  checkFile({data, size});
  if (size >= 5)
    checkFile(buildFile({data, size}));
  return 0;
}
