//===- Npy.cpp - NumPy's .npy files ---------------------------------------===//
//
// A file is a magic string, a version, the length of a header, the header, and
// the elements. The header is a Python dictionary:
//
//   {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }
//
// Every size is checked against the file before anything is allocated.
//
//===----------------------------------------------------------------------===//

#include "Support/Arrays/Npy.h"

#include "memplan/Range/CheckedInt.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/EndianStream.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace memplan;

static constexpr StringLiteral kMagic = "\x93NUMPY";
static constexpr size_t kMaxHeaderBytes = 65535;
static constexpr size_t kMaxRank = 64;

namespace {
struct Header {
  std::optional<StringRef> descriptor;
  std::optional<bool> fortranOrder;
  std::optional<std::vector<int64_t>> shape;
};

class HeaderParser {
public:
  explicit HeaderParser(StringRef text) : rest(text) {}

  Expected<Header> parse() {
    if (!take("{"))
      return expected("'{'");
    while (!take("}")) {
      if (Error error = parseEntry())
        return error;
      if (!take(",") && !rest.starts_with("}"))
        return expected("',' or '}'");
    }
    if (!rest.trim().empty())
      return expected("nothing after '}'");
    if (!header.descriptor || !header.fortranOrder || !header.shape)
      return createStringError(
          "the header lacks one of 'descr', 'fortran_order' and 'shape'");
    return header;
  }

private:
  Error parseEntry() {
    std::optional<StringRef> key = takeString();
    if (!key || !take(":"))
      return expected("a quoted key and ':'");
    if (*key == "shape")
      return parseShape();
    if (*key == "descr") {
      header.descriptor = takeString();
      return header.descriptor ? Error::success()
                               : expected("a type of number, not a record");
    }
    if (*key != "fortran_order")
      return expected("only the keys 'descr', 'fortran_order' and 'shape'");
    header.fortranOrder = take("True");
    return *header.fortranOrder || take("False") ? Error::success()
                                                 : expected("True or False");
  }

  Error parseShape() {
    if (!take("("))
      return expected("'('");
    std::vector<int64_t> &shape = header.shape.emplace();
    while (!take(")")) {
      int64_t size = 0;
      if (rest.consumeInteger(10, size) || size < 0)
        return expected("a size from 0 to 2^63 - 1");
      // Python 2 marked long integers.
      take("L");
      if (!take(",") && !rest.starts_with(")"))
        return expected("',' or ')'");
      shape.push_back(size);
    }
    return shape.size() <= kMaxRank
               ? Error::success()
               : expected("at most " + Twine(kMaxRank) + " dimensions");
  }

  bool take(StringRef token) {
    rest = rest.ltrim();
    return rest.consume_front(token);
  }

  std::optional<StringRef> takeString() {
    for (StringRef quote : {"'", "\""})
      if (take(quote) && rest.contains(quote)) {
        auto [text, after] = rest.split(quote);
        rest = after;
        return text;
      }
    return std::nullopt;
  }

  static Error expected(const Twine &what) {
    return createStringError("in the header, expected " + what);
  }

  StringRef rest;
  Header header;
};
} // namespace

/// NumPy's name for a type, without the byte order.
static std::string getTypeCode(ElementType type) {
  // In the order of ElementType::Class.
  return "biiufVc"[type.kind] + std::to_string(type.bytes);
}

static Expected<ElementType> parseTypeCode(StringRef descriptor) {
  StringRef code = descriptor;
  if (code.find_first_of("<>|=") == 0)
    code = code.drop_front();
  for (StringRef name :
       {"i1", "i8", "i16", "i32", "i64", "ui8", "ui16", "ui32", "ui64", "f16",
        "bf16", "f32", "f64", "complex<f32>", "complex<f64>"})
    if (ElementType type = *ElementType::fromName(name);
        getTypeCode(type) == code)
      return type;
  std::string shown;
  raw_string_ostream os(shown);
  printEscapedString(descriptor.take_front(16), os);
  return createStringError("the element type '" + shown +
                           "' is not a bool, an integer, or a float of up to "
                           "64 bits");
}

/// Removes all that precedes the elements from `contents`.
static Expected<StringRef> takeHeader(StringRef &contents) {
  if (!contents.consume_front(kMagic) || contents.size() < 6)
    return createStringError("it is not a .npy file");
  unsigned major = contents.bytes_begin()[0], minor = contents.bytes_begin()[1];
  if (major < 1 || major > 3 || minor != 0)
    return createStringError("format version %u.%u is not 1.0, 2.0 or 3.0",
                             major, minor);
  const char *field = contents.data() + 2;
  size_t length = major == 1 ? support::endian::read16le(field)
                             : support::endian::read32le(field);
  contents = contents.drop_front(major == 1 ? 4 : 6);
  if (length > kMaxHeaderBytes)
    return createStringError("the header has %zu bytes, and the limit is %zu",
                             length, kMaxHeaderBytes);
  if (length > contents.size())
    return createStringError("the file ends inside its header");
  StringRef header = contents.take_front(length);
  contents = contents.drop_front(length);
  return header;
}

/// Fills `array` from elements whose first index varies fastest.
static void copyTransposed(StringRef data, Array &array) {
  size_t width = array.element.bytes;
  // Dimensions of size 1 change nothing, and would each cost a division.
  SmallVector<size_t> sizes;
  copy_if(array.shape, std::back_inserter(sizes),
          [](int64_t size) { return size != 1; });
  for (size_t from = 0; from < data.size() / width; ++from) {
    size_t to = 0, rest = from;
    for (size_t size : sizes) {
      to = to * size + rest % size;
      rest /= size;
    }
    std::copy_n(data.data() + from * width, width, &array.bytes[to * width]);
  }
}

static void swapBytes(Array &array) {
  int width = array.element.getPart().bytes;
  for (auto it = array.bytes.begin(); it != array.bytes.end(); it += width)
    std::reverse(it, it + width);
}

Expected<Array> memplan::readNpy(StringRef contents) {
  Expected<StringRef> text = takeHeader(contents);
  if (!text)
    return text.takeError();
  Expected<Header> header = HeaderParser(*text).parse();
  if (!header)
    return header.takeError();
  Expected<ElementType> element = parseTypeCode(*header->descriptor);
  if (!element)
    return element.takeError();

  CheckedInt bytes = is_contained(*header->shape, 0) ? 0 : element->bytes;
  for (int64_t size : *header->shape)
    bytes *= size;
  if (bytes.get() != static_cast<int64_t>(contents.size()))
    return createStringError(
        formatv("{0} takes {1} bytes, and the file has {2} after its header",
                Array{*element, *header->shape, {}}.describeType(),
                bytes.get() ? std::to_string(*bytes.get()) : "more than 2^63",
                contents.size()));

  Expected<Array> array = Array::zeros(*element, *header->shape);
  if (!array)
    return array;
  if (*header->fortranOrder)
    copyTransposed(contents, *array);
  else
    llvm::copy(contents, array->bytes.begin());
  if (header->descriptor->starts_with(">"))
    swapBytes(*array);
  // NumPy takes any other byte than 0 as true; compiled code looks at one bit.
  if (element->kind == ElementType::Bool)
    for (char &byte : array->bytes)
      byte = static_cast<char>(byte != 0);
  return array;
}

static Array convertFloats(const Array &from, ElementType element) {
  Array to{element, from.shape,
           std::string(from.countNumbers() * element.bytes, 0)};
  for (size_t i = 0; i < from.countNumbers(); ++i)
    to.set(i, from.get(i));
  return to;
}

void memplan::writeNpy(const Array &array, raw_ostream &os) {
  if (array.element.kind == ElementType::BFloat)
    return writeNpy(convertFloats(array, {ElementType::Float, 4}), os);

  std::string header = formatv(
      "{{'descr': '{0}{1}', 'fortran_order': False, 'shape': ({2}{3}), }",
      array.element.bytes == 1 ? '|' : '<', getTypeCode(array.element),
      make_range(array.shape.begin(), array.shape.end()),
      array.shape.size() == 1 ? "," : "");
  // The elements start at a multiple of 64, after a newline.
  size_t used = kMagic.size() + 4 + header.size() + 1;
  header.append(alignTo(used, 64) - used, ' ').push_back('\n');
  os << kMagic << '\1' << '\0';
  support::endian::write<uint16_t>(os, header.size(), endianness::little);
  os << header << array.bytes;
}

std::optional<Array> memplan::adaptElements(Array array, ElementType wanted) {
  ElementType given = array.element;
  if (wanted.kind == ElementType::BFloat &&
      given == ElementType{ElementType::Float, 4})
    return convertFloats(array, wanted);
  bool sameBits = wanted.kind == ElementType::Signless &&
                  given.kind == ElementType::Unsigned &&
                  given.bytes == wanted.bytes;
  if (!sameBits && getTypeCode(given) != getTypeCode(wanted))
    return std::nullopt;
  array.element = wanted;
  return array;
}
