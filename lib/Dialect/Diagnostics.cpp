//===- Diagnostics.cpp - Errors that carry their kind ---------------------===//

#include "Dialect/Diagnostics.h"

#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace memplan;

InFlightDiagnostic memplan::emitKind(Location loc, Kind kind) {
  InFlightDiagnostic error = emitError(loc);
  error.getUnderlyingDiagnostic()->getMetadata().emplace_back(
      static_cast<unsigned>(kind));
  error << "[" << StringRef(getName(kind)) << "] ";
  return error;
}

std::optional<Kind> memplan::getKind(Diagnostic &diagnostic) {
  ArrayRef<DiagnosticArgument> metadata = diagnostic.getMetadata();
  if (metadata.empty() ||
      metadata.front().getKind() !=
          DiagnosticArgument::DiagnosticArgumentKind::Unsigned)
    return std::nullopt;
  return static_cast<Kind>(metadata.front().getAsUnsigned());
}

void memplan::attachRemedy(InFlightDiagnostic &error, Kind kind) {
  error.attachNote() << StringRef(getRemedy(kind));
}

InFlightDiagnostic memplan::emitRefusal(Location loc, Kind kind) {
  InFlightDiagnostic error = emitKind(loc, kind);
  attachRemedy(error, kind);
  return error;
}

static void attachLimit(InFlightDiagnostic &error, Kind kind, int64_t limit,
                        PoolOp pool, DescriptorOp descriptor) {
  if (kind == Kind::DeploymentCapacityExceeded)
    error.attachNote() << "the limit of " << limit
                       << " bytes is the capacity that was asked for";
  else if (kind == Kind::AddressUnrepresentable && descriptor)
    error.attachNote(descriptor.getLoc())
        << "the limit of " << limit << " comes from this descriptor's format "
        << descriptor.getFormat();
  else if (kind == Kind::AddressUnrepresentable && pool)
    error.attachNote(pool.getLoc())
        << "the limit of " << limit
        << " comes from the address format of pool @" << pool.getSymName();
  else if (pool)
    error.attachNote(pool.getLoc())
        << "the limit of " << limit << " bytes is the capacity of pool @"
        << pool.getSymName();
}

InFlightDiagnostic memplan::emitViolation(Location loc, const Twine &subject,
                                          const Violation &violation,
                                          PoolOp pool,
                                          DescriptorOp descriptor) {
  InFlightDiagnostic error = emitKind(loc, violation.kind);
  error << subject.str() << " " << violation.detail;
  if (violation.limit)
    attachLimit(error, violation.kind, *violation.limit, pool, descriptor);
  attachRemedy(error, violation.kind);
  return error;
}

StringRef memplan::getBufferName(Operation *buffer) {
  auto name =
      TypeSwitch<Operation *, StringAttr>(buffer)
          .Case<IntervalOp, LocalOp>([](auto op) { return op.getLabelAttr(); })
          .Case<ConstantOp, AppendedOp>(
              [](auto op) { return op.getSymNameAttr(); })
          .Case([](FrameOp op) { return op.getCalleeAttr().getAttr(); })
          .Default(kNameAttr.get(buffer));
  if (name)
    return name;
  auto named = buffer->getLoc()->findInstanceOf<NameLoc>();
  return named ? named.getName().getValue() : "";
}

std::string memplan::describeBuffer(Operation *buffer) {
  StringRef name = getBufferName(buffer);
  if (isa<FrameOp>(buffer))
    return llvm::formatv("the call to @{0}", name);
  if (isa<ConstantOp, AppendedOp>(buffer))
    return llvm::formatv("{0} @{1}", buffer->getName().stripDialect(), name);
  Type type = buffer->getResult(0).getType();
  if (name.empty())
    return llvm::formatv("buffer {0}", type);
  return llvm::formatv("buffer '{0}' ({1})", name, type);
}

LogicalResult memplan::checkIsPlaced(Operation *root) {
  bool isPlaced = true;
  root->walk([&](PlaceableOpInterface op) {
    if (op.getOffset())
      return;
    emitError(op.getLoc()) << describeBuffer(op) << " has no offset; run "
                           << "memplan-assign and memplan-append first";
    isPlaced = false;
  });
  return success(isPlaced);
}
