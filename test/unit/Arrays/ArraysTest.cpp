//===- ArraysTest.cpp - .npy files and comparisons ------------------------===//

#include "Support/Arrays/Compare.h"
#include "Support/Arrays/Npy.h"

#include "llvm/Support/raw_ostream.h"

#include <cmath>
#include <gmock/gmock.h>

using namespace memplan;
using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;

namespace {

std::string makeFile(const std::string &header, const std::string &data,
                     char version = 1) {
  std::string length(version == 1 ? 2 : 4, 0);
  for (size_t i = 0; i < length.size(); ++i)
    length[i] = static_cast<char>(header.size() >> (8 * i));
  return "\x93NUMPY"s + version + '\0' + length + header + data;
}

std::string makeHeader(const std::string &type, const std::string &shape,
                       const std::string &order = "False") {
  return "{'descr': '" + type + "', 'fortran_order': " + order +
         ", 'shape': " + shape + ", }\n";
}

std::vector<double> getNumbers(const Array &array) {
  std::vector<double> numbers(array.countNumbers());
  for (size_t i = 0; i < numbers.size(); ++i)
    numbers[i] = array.get(i);
  return numbers;
}

std::vector<double> readNumbers(const std::string &file) {
  return getNumbers(llvm::cantFail(readNpy(file)));
}

std::string getRefusal(const std::string &file) {
  llvm::Expected<Array> array = readNpy(file);
  return array ? "accepted" : toString(array.takeError());
}

Array makeArray(llvm::StringRef type, const std::vector<double> &numbers) {
  Array array = llvm::cantFail(
      Array::zeros(*ElementType::fromName(type), std::ssize(numbers)));
  for (size_t i = 0; i < numbers.size(); ++i)
    array.set(i, numbers[i]);
  return array;
}

std::string writeToString(const Array &array) {
  std::string file;
  llvm::raw_string_ostream os(file);
  writeNpy(array, os);
  return file;
}

TEST(Npy, ReadsEveryVersion) {
  for (char version : {1, 2, 3})
    EXPECT_THAT(
        readNumbers(makeFile(makeHeader("|i1", "(2,)"), "\1\xff", version)),
        ElementsAre(1, -1));
}

TEST(Npy, ReadsFortranOrder) {
  EXPECT_THAT(readNumbers(makeFile(makeHeader("|u1", "(2, 1, 3)", "True"),
                                   "\1\4\2\5\3\6")),
              ElementsAre(1, 2, 3, 4, 5, 6));
}

TEST(Npy, SwapsEachHalfOfABigEndianComplexNumber) {
  EXPECT_THAT(
      readNumbers(makeFile(makeHeader(">c8", "()"), "\x3f\x80\0\0\xc0\0\0\0"s)),
      ElementsAre(1, -2));
}

TEST(Npy, ReadsHalvesAndBools) {
  EXPECT_THAT(readNumbers(makeFile(makeHeader("<f2", "(1,)"), "\0\x3e"s)),
              ElementsAre(1.5));
  EXPECT_THAT(readNumbers(makeFile(makeHeader("<V2", "(1,)"), "\xc0\x3f")),
              ElementsAre(1.5));
  EXPECT_THAT(readNumbers(makeFile(makeHeader("|b1", "(3,)"), "\0\1\2"s)),
              ElementsAre(0, 1, 1));
}

TEST(Npy, ReadsOtherWritersHeaders) {
  EXPECT_THAT(
      readNumbers(makeFile(
          R"({"shape":(1L,2L),"fortran_order":False,"descr":"u1"})", "\7\10")),
      ElementsAre(7, 8));
}

TEST(Npy, ReadsAnEmptyArrayWhoseOtherSizesAreHuge) {
  EXPECT_THAT(
      readNumbers(makeFile(
          makeHeader("<f4", "(4611686018427387904, 8, 0)", "True"), "")),
      ElementsAre());
}

TEST(Npy, SaysWhyItRefuses) {
  std::string sizes;
  for (int i = 0; i < 65; ++i)
    sizes += "1,";
  const std::pair<std::string, const char *> cases[] = {
      {"PK\3\4 an archive", "not a .npy file"},
      {makeFile("{}", "", 4), "version 4.0"},
      {makeFile(std::string(70000, ' '), "", 2), "the limit is 65535"},
      {makeFile(makeHeader("<f4", "()"), "").substr(0, 20),
       "inside its header"},
      {makeFile("{'descr': '<f4'}", ""), "lacks one of"},
      {makeFile("{'descr': [('x', '<f4')]}", ""), "not a record"},
      {makeFile(makeHeader("|O", "(1,)"), ""), "element type '|O'"},
      {makeFile(makeHeader("<f16", "()"), ""), "element type '<f16'"},
      {makeFile(makeHeader("<f4", "(-1,)"), ""), "a size from 0"},
      {makeFile(makeHeader("|u1", "(" + sizes + ")"), "x"), "64 dimensions"},
      {makeFile(makeHeader("<f4", "(2,)"), "1234"), "takes 8 bytes"},
      {makeFile(makeHeader("<f4", "()"), "12345"), "the file has 5"},
      {makeFile(makeHeader("<f8", "(4294967296, 4294967296)"), ""),
       "more than 2^63"}};
  for (const auto &[file, reason] : cases)
    EXPECT_THAT(getRefusal(file), HasSubstr(reason));
}

TEST(Npy, WritesWhatNumPyDoes) {
  std::string header =
      "{'descr': '<i2', 'fortran_order': False, 'shape': (2,), }";
  header.resize(117, ' ');
  EXPECT_EQ(writeToString(makeArray("i16", {1, -1})),
            makeFile(header + "\n", "\1\0\xff\xff"s));
}

TEST(Npy, RoundTripsEveryType) {
  for (const char *type : {"i1", "i8", "si16", "ui32", "i64", "index", "f16",
                           "bf16", "f32", "f64", "complex<f64>"}) {
    Array array = makeArray(type, {0, 1, 1});
    std::optional<Array> again = adaptElements(
        llvm::cantFail(readNpy(writeToString(array))), array.element);
    ASSERT_TRUE(again) << type;
    EXPECT_EQ(again->bytes, array.bytes) << type;
  }
}

TEST(Npy, AdaptsOnlyWhatKeepsItsMeaning) {
  auto adapts = [](llvm::StringRef from, llvm::StringRef to) {
    return adaptElements(makeArray(from, {1}), *ElementType::fromName(to))
        .has_value();
  };
  EXPECT_TRUE(adapts("ui8", "i8"));
  EXPECT_FALSE(adapts("i8", "ui8"));
  EXPECT_FALSE(adapts("ui8", "si8"));
  EXPECT_FALSE(adapts("i32", "i64"));
  EXPECT_FALSE(adapts("i32", "f32"));
  EXPECT_FALSE(adapts("f64", "f32"));
  EXPECT_FALSE(adapts("f16", "bf16"));
}

TEST(Compare, MeasuresTheRelativeDistance) {
  Difference difference =
      compare(makeArray("f32", {3, 4.5}), makeArray("f32", {3, 4}));
  EXPECT_DOUBLE_EQ(difference.relativeError, 0.1);
  EXPECT_EQ(difference.worstIndex, 1U);
}

TEST(Compare, NeedsTheSameNonFiniteNumbers) {
  Array reference = makeArray("f32", {NAN, INFINITY, 1});
  EXPECT_EQ(compare(reference, reference).relativeError, 0);
  EXPECT_EQ(compare(reference, reference).nonFinite, 2U);
  for (const std::vector<double> &wrong : {std::vector<double>{0, INFINITY, 1},
                                           {NAN, -INFINITY, 1},
                                           {NAN, INFINITY, NAN}})
    EXPECT_TRUE(
        std::isinf(compare(makeArray("f32", wrong), reference).relativeError));
}

TEST(Compare, TellsLargeIntegersApart) {
  Array reference = makeArray("i64", {0x1p60}), actual = reference;
  actual.bytes[0] = 1;
  EXPECT_TRUE(std::isinf(compare(actual, reference).relativeError));
}

} // namespace
