//===- CHeader.cpp - The C99 header of a compiled model -------------------===//

#include "Compiler/Packaging/CHeader.h"

#include "Runtime/Shape.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

using namespace memplan;
using namespace memplan::runtime;
using llvm::StringRef;
using llvm::Twine;

/// The text of memplan/Runtime/Runtime.h.
static constexpr char kRuntimeApi[] =
#include "RuntimeApi.inc"
    ;

std::string memplan::getCPrefix(StringRef libraryPath) {
  std::string prefix = llvm::sys::path::stem(libraryPath).str();
  for (char &letter : prefix)
    if (!llvm::isAlnum(letter))
      letter = '_';
  return !prefix.empty() && llvm::isAlpha(prefix[0]) ? prefix
                                                     : "model_" + prefix;
}

/// A string literal in which no quote, line break, trigraph or comment mark of
/// the user's text has any effect.
static std::string quoteForC(StringRef text) {
  std::string quoted = "\"";
  for (unsigned char letter : text) {
    if (llvm::isPrint(letter) && !StringRef("\"\\?*/").contains(letter))
      quoted += letter;
    else
      quoted += {'\\', static_cast<char>('0' + (letter >> 6)),
                 static_cast<char>('0' + (letter >> 3 & 7)),
                 static_cast<char>('0' + (letter & 7))};
  }
  return quoted + "\"";
}

/// The C type of one element, or of its bits where C has no such number.
static std::string getCType(const Value &value) {
  StringRef type = value.elementType;
  if (type == "f32" || type == "f64")
    return type == "f32" ? "float" : "double";
  if (!llvm::is_contained({1, 2, 4, 8}, value.elementBytes))
    return "";
  bool isSigned =
      type != "i1" && (type.starts_with("i") || type.starts_with("si"));
  return (isSigned ? "int" : "uint") + std::to_string(value.elementBytes * 8) +
         "_t";
}

namespace {
class HeaderPrinter {
public:
  HeaderPrinter(llvm::raw_ostream &os, StringRef prefix)
      : os(os), prefix(prefix), macroPrefix(prefix.upper()) {}

  void print(const Artifact &artifact);
  void printObject(const HostProgram &program, int64_t stackBytes);

private:
  template <typename T>
  void define(const Twine &name, const T &value) {
    os << "#define " << macroPrefix << '_' << name << ' ' << value << '\n';
  }
  void printSizes(const Artifact &artifact);
  void printSignature(const runtime::Signature &signature,
                      const std::string &scope);
  void printValue(const Value &value, const std::string &name);
  void printShape(const Value &value, const Twine &name);

  llvm::raw_ostream &os;
  StringRef prefix;
  std::string macroPrefix;
};
} // namespace

void HeaderPrinter::printSizes(const Artifact &artifact) {
  define("ENTRY", quoteForC(artifact.entries.front().name));
  define("ENTRY_COUNT", artifact.entries.size());
  define("TARGET", quoteForC(artifact.target));
  define("FOR_CPU", int{artifact.isForCpu()});
  os << "\n// A workspace's address must equal BASE modulo ALIGNMENT.\n";
  define("WORKSPACE_BYTES", artifact.workspace.bytes);
  define("WORKSPACE_ALIGNMENT", artifact.workspace.alignment);
  define("WORKSPACE_BASE", artifact.workspace.base);
  define("STATE_BYTES", artifact.stateBytes);
  define("WEIGHTS_BYTES", artifact.weightsFile
                              ? artifact.weightsFile->bytes
                              : std::ssize(artifact.weights.get()));
  if (artifact.weightsFile)
    define("WEIGHTS_FILE", quoteForC(artifact.weightsFile->name));
  os << "\n// In a SHAPE, -1 is dynamic; in BOUNDS, it has no bound. BYTES is "
        "the most\n// that a value can take.\n";
}

void HeaderPrinter::printSignature(const runtime::Signature &signature,
                                   const std::string &scope) {
  std::string macro = StringRef(scope).upper();
  define(macro + "ARGUMENT_COUNT", signature.arguments.size());
  define(macro + "RESULT_COUNT", signature.results.size());
  for (auto [index, value] : llvm::enumerate(signature.arguments))
    printValue(value, scope + "argument" + std::to_string(index));
  for (auto [index, value] : llvm::enumerate(signature.results))
    printValue(value, scope + "result" + std::to_string(index));
}

void HeaderPrinter::printShape(const Value &value, const Twine &name) {
  define(name + "_RANK", value.shape.size());
  if (value.shape.empty())
    return;
  std::vector<std::string> sizes, bounds;
  for (auto [size, bound] : value.shape) {
    sizes.push_back(std::to_string(size));
    bounds.push_back(std::to_string(size == kDynamic ? bound : size));
  }
  define(name + "_SHAPE", "{" + llvm::join(sizes, ", ") + "}");
  if (!hasStaticShape(value))
    define(name + "_BOUNDS", "{" + llvm::join(bounds, ", ") + "}");
}

void HeaderPrinter::printValue(const Value &value, const std::string &name) {
  std::string macro = StringRef(name).upper();
  os << '\n';
  if (std::string type = getCType(value); !type.empty())
    os << "typedef " << type << ' ' << prefix << '_' << name << "_t;\n";
  if (!value.name.empty())
    define(macro + "_NAME", quoteForC(value.name));
  define(macro + "_TYPE", quoteForC(value.elementType));
  printShape(value, macro);
  if (std::optional<int64_t> bytes = getMaxBytes(value))
    define(macro + "_BYTES", *bytes);
  if (value.scalar)
    define(macro + "_SCALAR", 1);
  else
    define(macro + "_ALIGNMENT", value.alignment);
  if (value.written)
    define(macro + "_WRITTEN", 1);
  if (value.donated)
    define(macro + "_DONATED", 1);
  if (value.aliasedArgument >= 0)
    define(macro + "_IN_ARGUMENT", value.aliasedArgument);
}

void HeaderPrinter::print(const Artifact &artifact) {
  std::string guard = "MEMPLAN_MODEL_" + macroPrefix + "_H";
  os << kHeaderMark
     << ": the runtime's API, then the "
        "model.\n\n"
     << kRuntimeApi << "\n#ifndef " << guard << "\n#define " << guard << "\n\n";
  printSizes(artifact);
  printSignature(artifact.entries.front(), "");
  for (size_t index = 1; index < artifact.entries.size(); ++index) {
    os << '\n';
    define("ENTRY" + Twine(index), quoteForC(artifact.entries[index].name));
    printSignature(artifact.entries[index],
                   "entry" + std::to_string(index) + "_");
  }
  os << "\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n"
     << "/// For memplanModelLoad.\nextern const MemPlanProgram " << prefix
     << "_program;\n#ifdef __cplusplus\n}\n#endif\n\n#endif // " << guard
     << '\n';
}

void HeaderPrinter::printObject(const HostProgram &program,
                                int64_t stackBytes) {
  const auto &[arenas, arguments, results] = program.interface;
  std::string guard = "MEMPLAN_MODEL_" + macroPrefix + "_H";
  os << kHeaderMark << ".\n\n#ifndef " << guard << "\n#define " << guard
     << "\n\n#include <stdint.h>\n\n"
     << "// An arena's address must equal BASE modulo ALIGNMENT.\n";
  std::vector<std::string> names;
  for (const auto &[pool, storage] : arenas) {
    std::string name =
        names.empty() ? "arena" : "arena" + std::to_string(names.size());
    std::string macro = StringRef(name).upper();
    define(macro + "_POOL", quoteForC(pool));
    define(macro + "_BYTES", storage.bytes);
    define(macro + "_ALIGNMENT", storage.alignment);
    define(macro + "_BASE", storage.base);
    names.push_back("void *" + name);
  }
  define("STACK_BYTES", stackBytes);
  define("ARGUMENT_COUNT", arguments.size());
  define("RESULT_COUNT", results.size());
  auto printPlaced = [&](const Value &value, const std::string &name,
                         ObjectInterface::Place place) {
    printValue(value, name);
    define(StringRef(name).upper() + "_ARENA", place.arena);
    define(StringRef(name).upper() + "_OFFSET", place.offset);
  };
  for (auto [index, value, place] :
       llvm::enumerate(program.artifact.entries.front().arguments, arguments))
    printPlaced(value, "argument" + std::to_string(index), place);
  for (auto [index, value, place] :
       llvm::enumerate(program.artifact.entries.front().results, results))
    printPlaced(value, "result" + std::to_string(index), place);
  os << '\n';
  for (auto [index, kind] : llvm::enumerate(kObjectErrors)) {
    std::string name = kind.upper();
    llvm::replace(name, '-', '_');
    define("ERROR_" + name, index + 1);
  }
  os << "\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n"
     << "/// Returns 0, or one of the errors. A run uses up its "
        "arguments.\nint "
     << prefix << "_run(" << llvm::join(names, ", ")
     << ");\n#ifdef __cplusplus\n}\n#endif\n\n#endif // " << guard << '\n';
}

std::string memplan::renderObjectHeader(const HostProgram &program,
                                        StringRef prefix, int64_t stackBytes) {
  std::string text;
  llvm::raw_string_ostream os(text);
  HeaderPrinter(os, prefix).printObject(program, stackBytes);
  return text;
}

bool memplan::isOurHeader(StringRef path) {
  auto header = llvm::MemoryBuffer::getFile(path);
  return header && (*header)->getBuffer().starts_with(kHeaderMark);
}

std::string memplan::renderCHeader(const Artifact &artifact, StringRef prefix) {
  std::string text;
  llvm::raw_string_ostream os(text);
  HeaderPrinter(os, prefix).print(artifact);
  return text;
}

std::string memplan::withExtension(StringRef path, StringRef extension) {
  llvm::SmallString<256> result(path);
  llvm::sys::path::replace_extension(result, extension);
  return result.str().str();
}

llvm::Error memplan::checkIsOurs(StringRef path, bool isOurs) {
  if (isOurs || !llvm::sys::fs::exists(path))
    return llvm::Error::success();
  return llvm::createStringError(
      "cannot write '" + path +
      "': memplan did not write the file that is there; "
      "move it, or give the output another name");
}
