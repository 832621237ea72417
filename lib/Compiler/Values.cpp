//===- Values.cpp - A run's inputs and outputs ----------------------------===//

#include "Compiler/Values.h"

#include "Compiler/Runner/RandomValues.h"
#include "Support/Arrays/Npy.h"
#include "Support/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <cstring>

using namespace llvm;
using namespace memplan;

static constexpr StringLiteral kRandomInput = "random";

static bool isNumber(StringRef text) {
  double unused = 0;
  return to_float(text, unused);
}

Error memplan::checkInputFiles(ArrayRef<std::string> given) {
  for (const std::string &path : given)
    if (path != kRandomInput && path != "-" && !isNumber(path) &&
        !sys::fs::exists(path))
      return readFile(path, 0).takeError();
  return Error::success();
}

static bool hasShape(const Array &array, const runtime::Value &value) {
  return equal(array.shape, value.shape,
               [](int64_t size, runtime::Dimension wanted) {
                 return wanted.size == runtime::kDynamic || wanted.size == size;
               });
}

static Expected<Array> readInput(StringRef path, const runtime::Value &value,
                                 ElementType element) {
  auto file = readFile(path, getHostMemoryBytes());
  if (!file)
    return file.takeError();
  Expected<Array> array = readNpy((*file)->getBuffer());
  if (!array)
    return createStringError("cannot read '" + path +
                             "': " + toString(array.takeError()));
  std::string found = array->describeType();
  std::optional<Array> adapted = adaptElements(std::move(*array), element);
  if (!adapted || !hasShape(*adapted, value))
    return createStringError(formatv("'{0}' holds {1}, but '{2}' is {3}", path,
                                     found, value.name, describeType(value)));
  return std::move(*adapted);
}

static Expected<Array> parseNumber(StringRef text, const runtime::Value &value,
                                   ElementType element) {
  Array array{element, {}, std::string(element.bytes, 0)};
  double real = 0;
  int64_t whole = 0;
  unsigned bits = element.kind == ElementType::Bool ? 1 : 8 * element.bytes;
  bool isValid = element.isInteger()
                     ? !text.getAsInteger(10, whole) &&
                           (isIntN(bits, whole) || isUIntN(bits, whole))
                     : to_float(text, real);
  if (!isValid || !value.shape.empty())
    return createStringError(formatv("'{0}' is {1}, so it cannot be {2}",
                                     value.name, describeType(value), text));
  if (element.isInteger())
    std::memcpy(array.bytes.data(), &whole, element.bytes);
  else
    array.set(0, real);
  return array;
}

static Expected<Array> makeRandomInput(const runtime::Value &value,
                                       ElementType element, size_t index,
                                       const InputRequest &request) {
  SmallVector<int64_t> shape;
  for (auto [size, bound] : value.shape) {
    constexpr int64_t usual = 4;
    int64_t small = bound == runtime::kDynamic ? usual : std::min(bound, usual);
    shape.push_back(
        size == runtime::kDynamic ? request.dynamicSize.value_or(small) : size);
  }
  Expected<Array> array = Array::zeros(element, shape);
  if (array)
    fillRandomInput(*array,
                    request.uses.empty() ? mlir::BlockArgument()
                                         : request.uses[index],
                    index, request.seed);
  return array;
}

static Error checkElementTypes(ArrayRef<runtime::Value> values) {
  for (const runtime::Value &value : values)
    if (!ElementType::fromName(value.elementType))
      return createStringError(
          formatv("'{0}' holds {1}, which a .npy file cannot; compile the "
                  "model, and call it from C",
                  value.name, value.elementType));
  return Error::success();
}

Expected<std::vector<Array>>
memplan::makeInputs(const runtime::Signature &signature,
                    const InputRequest &request) {
  if (Error error = checkElementTypes(signature.arguments))
    return error;
  if (Error error = checkElementTypes(signature.results))
    return error;
  if (!request.given.empty() &&
      request.given.size() != signature.arguments.size())
    return createStringError(formatv(
        "'{0}' takes {1} arguments, and {2} were given; --input={3} makes one "
        "up",
        signature.name, signature.arguments.size(), request.given.size(),
        kRandomInput));

  std::vector<Array> inputs;
  for (auto [index, value] : enumerate(signature.arguments)) {
    ElementType element = *ElementType::fromName(value.elementType);
    StringRef text =
        request.given.empty() ? StringRef(kRandomInput) : request.given[index];
    Expected<Array> input =
        text == kRandomInput ? makeRandomInput(value, element, index, request)
        : isNumber(text)     ? parseNumber(text, value, element)
                             : readInput(text, value, element);
    if (!input)
      return input.takeError();
    inputs.push_back(std::move(*input));
  }
  return inputs;
}

std::vector<Output> memplan::collectOutputs(const runtime::Signature &signature,
                                            std::vector<Array> results,
                                            std::vector<Array> arguments) {
  std::vector<Output> outputs;
  for (auto [value, array] : zip(signature.results, results))
    outputs.push_back({value.name, std::move(array)});
  for (auto [value, array] : zip(signature.arguments, arguments))
    if (value.written)
      outputs.push_back({value.name, std::move(array)});
  return outputs;
}

std::string memplan::formatNumber(const Array &array, size_t index) {
  std::string text;
  raw_string_ostream os(text);
  if (!array.element.isInteger()) {
    os << format("%.6g", array.get(index));
  } else if (array.element.bytes < 8) {
    os << static_cast<int64_t>(array.get(index));
  } else {
    uint64_t bits = 0;
    std::memcpy(&bits, &array.bytes[index * sizeof bits], sizeof bits);
    APInt(64, bits).print(os, array.element.kind != ElementType::Unsigned);
  }
  return text;
}

void memplan::printOutput(const Output &output, raw_ostream &os) {
  constexpr size_t mostShown = 8;
  size_t count = output.array.countNumbers();
  printEscapedString(output.name, os);
  os << ": " << output.array.describeType() << " =";
  for (size_t index = 0; index < std::min(count, mostShown); ++index)
    os << " " << formatNumber(output.array, index);
  os << (count > mostShown ? " ...\n" : "\n");
}
