//===- HostBuilder.h - Emits calls to the host ABI --------------*- C++ -*-===//

#ifndef MEMPLAN_BACKEND_HOST_HOSTBUILDER_H
#define MEMPLAN_BACKEND_HOST_HOSTBUILDER_H

#include "Backend/Host/MemRefs.h"
#include "Runtime/HostABI.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/BuiltinOps.h"

namespace memplan {

/// To host code, an address in any memory space is a plain pointer.
struct HostTypeConverter : mlir::LLVMTypeConverter {
  explicit HostTypeConverter(mlir::MLIRContext *context);
};

/// Builds LLVM ops inside functions that are not converted yet, and whose last
/// argument is the `MemPlanHostFrame`. A *word* is an i64 or a pointer.
class HostBuilder : public mlir::ImplicitLocOpBuilder {
public:
  explicit HostBuilder(mlir::ModuleOp module);

  /// Starts a piece of code before `op`, at its location. The arrays of
  /// earlier pieces are dead by then, so their stack space is used again.
  void startAt(mlir::Operation *op);

  mlir::Type getPointerType();
  mlir::Value getFrame();
  mlir::Value load(mlir::Type type, mlir::Value pointer, int64_t offset = 0);
  /// The pointer at `offsetof(MemPlanHostFrame, ...)`.
  mlir::Value loadFromFrame(size_t member);
  /// Calls the function at `offsetof(MemPlanHostCalls, ...)`. The frame is
  /// passed before `words`.
  mlir::Value call(size_t member, mlir::ValueRange words,
                   mlir::Type result = {});

  mlir::Value getWord(int64_t value);
  /// An index or an integer, as an i64.
  mlir::Value toWord(mlir::Value value);
  /// The address of a constant, null-terminated string.
  mlir::Value getString(llvm::StringRef text);
  /// The address of stack space for this many words.
  mlir::Value reserveWords(int64_t count);
  /// Stores each value at the start of a word of its own, on the stack.
  mlir::Value storeWords(mlir::ValueRange values);
  mlir::Value offsetBy(mlir::Value pointer, int64_t bytes);
  mlir::Value offsetBy(mlir::Value pointer, mlir::Value bytes);
  mlir::Value multiply(mlir::Value lhs, mlir::Value rhs);

  /// The address of a memref's element, by default its first.
  mlir::Value getAddress(mlir::Value memref, mlir::ValueRange indices = {});
  /// The address that a memref's allocation returned.
  mlir::Value getAllocation(mlir::Value memref);
  mlir::Value getSize(mlir::Value memref, int64_t dim);
  llvm::SmallVector<mlir::Value> getSizes(mlir::Value memref);
  /// In elements.
  mlir::Value getStride(mlir::Value memref, int64_t dim);
  /// The bytes that the dimensions from `firstDim` on take, if they are dense.
  mlir::Value getDenseBytes(mlir::Value memref, int64_t firstDim = 0);
  /// The lowest address of a memref's elements, and the bytes from there to
  /// the end of its highest.
  std::pair<mlir::Value, mlir::Value> getSpan(mlir::Value memref);

  /// A memref at `pointer`. It takes a word for each dynamic size.
  mlir::Value viewAs(mlir::MemRefType type, mlir::Value pointer,
                     mlir::ValueRange dynamicSizes = {});

  const mlir::LLVMTypeConverter &getConverter() const { return converter; }

private:
  mlir::Block &getEntryBlock();
  mlir::Value extract(mlir::Value memref, llvm::ArrayRef<int64_t> field);

  mlir::ModuleOp module;
  HostTypeConverter converter;
  llvm::StringMap<mlir::LLVM::GlobalOp> strings;
  /// For each entry block, one array that grows to fit its largest piece.
  llvm::DenseMap<mlir::Block *, mlir::LLVM::AllocaOp> stacks;
  int64_t usedWords = 0;
};

} // namespace memplan

#endif // MEMPLAN_BACKEND_HOST_HOSTBUILDER_H
