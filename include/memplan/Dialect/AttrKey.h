//===- AttrKey.h - Typed access to attributes on other ops ------*- C++ -*-===//

#ifndef MEMPLAN_DIALECT_ATTRKEY_H
#define MEMPLAN_DIALECT_ATTRKEY_H

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace memplan {

/// The name and type of a discardable attribute, from the `Helper` that ODS
/// generates for it. Unlike the helper, a key needs no context, and reaches
/// function arguments too.
template <typename Helper>
struct AttrKey : llvm::StringLiteral {
  using Attr = decltype(std::declval<Helper>().getAttr(nullptr));

  constexpr AttrKey() : StringLiteral(Helper::getNameStr()) {}

  /// Null if the attribute is absent.
  Attr get(mlir::Operation *op) const {
    return llvm::dyn_cast_if_present<Attr>(op->getDiscardableAttr(*this));
  }
  Attr get(mlir::FunctionOpInterface function, unsigned argument) const {
    return function.getArgAttrOfType<Attr>(argument, *this);
  }

  void set(mlir::Operation *op, Attr value) const {
    op->setDiscardableAttr(*this, value);
  }
  void set(mlir::FunctionOpInterface function, unsigned argument,
           Attr value) const {
    function.setArgAttr(argument, *this, value);
  }
};

/// An attribute that is written bare, or as `true` or `false`. Its presence
/// alone therefore says nothing.
template <typename Helper>
struct FlagKey : llvm::StringLiteral {
  constexpr FlagKey() : StringLiteral(Helper::getNameStr()) {}

  bool isSet(mlir::DictionaryAttr attributes) const {
    mlir::Attribute value = attributes ? attributes.get(*this) : nullptr;
    auto flag = llvm::dyn_cast_if_present<mlir::BoolAttr>(value);
    return flag ? flag.getValue() : value != nullptr;
  }
  bool isSet(mlir::Operation *op) const {
    return isSet(op->getRawDictionaryAttrs());
  }
  bool isSet(mlir::FunctionOpInterface function, unsigned argument) const {
    return isSet(function.getArgAttrDict(argument));
  }

  void set(mlir::Operation *op) const {
    op->setDiscardableAttr(*this, mlir::UnitAttr::get(op->getContext()));
  }
  void set(mlir::FunctionOpInterface function, unsigned argument) const {
    function.setArgAttr(argument, *this,
                        mlir::UnitAttr::get(function.getContext()));
  }
};

} // namespace memplan

#endif // MEMPLAN_DIALECT_ATTRKEY_H
