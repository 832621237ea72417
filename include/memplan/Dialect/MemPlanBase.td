//===- MemPlanBase.td - The dialect and its attributes -----*- tablegen -*-===//

#ifndef MEMPLAN_DIALECT_MEMPLANBASE_TD
#define MEMPLAN_DIALECT_MEMPLANBASE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"

def MemPlan_Dialect : Dialect {
  let name = "memplan";
  let cppNamespace = "::memplan";
  let summary = "Buffers with compile-time addresses";
  let description = [{
    A *pool* is a run of bytes with rules for addressing it. A buffer belongs
    to one pool, and is *placed* once it has an offset, written `at N`. Offsets
    count from the pool's base. All ranges and lifetimes are half-open.

    Pools and constants are looked up outward through nested modules, so that
    a kernel in a `gpu.module` can name them.

    These attributes guide the planner on ops of other dialects. Their values
    are builtin attributes, so a program that has them still parses without
    this dialect.

    | attribute | on | meaning |
    | --- | --- | --- |
    | `memplan.name = "q"` | an allocation | its name in messages and reports |
    | `memplan.pool = @name` | an allocation | its pool, where a memory space has several |
    | `memplan.no_reuse` | an allocation | it shares no byte with another buffer |
    | `memplan.bounds = array<i64: 64, 128>` | an allocation, a function argument | the largest size of each dimension, checked at run time |
    | `memplan.unplanned = "why"` | an allocation | it stays an ordinary allocation |
    | `memplan.access = "read"` | a function argument | the function does at most this (`read`, `write` or `readwrite`) and keeps no pointer |
    | `memplan.donated` | a function argument | the function may overwrite it |
  }];
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
  let hasOperationAttrVerify = 1;
  let hasRegionArgAttrVerify = 1;
}

class MemPlan_Op<string mnemonic, list<Trait> traits = []>
    : Op<MemPlan_Dialect, mnemonic, traits>;

def MemPlan_AddressFormatAttr : AttrDef<MemPlan_Dialect, "AddressFormat"> {
  let mnemonic = "address_format";
  let summary = "The byte addresses that a descriptor's field can encode";
  let description = [{
    A format has either a width in `bits`, or the largest byte address `max`.
    The field counts lines of `unit` bytes from the address `origin`, and may
    be `signed`. A range's exclusive end must be representable, unless the
    format says `last_byte`: then its last byte must be.

    ```mlir
    #memplan.address_format<bits = 32>
    #memplan.address_format<bits = 24, unit = 32, origin = 4096, signed>
    #memplan.address_format<max = 65535, last_byte>
    ```
  }];
  let parameters = (ins
    "std::optional<int64_t>":$bits, "std::optional<int64_t>":$max,
    "int64_t":$unit, "int64_t":$origin, "bool":$isSigned, "bool":$lastByte);
  let builders = [
    AttrBuilder<(ins "const ::memplan::AddressFormat &":$format), [{
      return $_get($_ctxt, std::nullopt, format.maxAddress, format.unit,
                   format.minAddress, false, format.lastByteOnly);
    }]>
  ];
  let extraClassDeclaration = [{
    ::memplan::AddressFormat getFormat() const;
  }];
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
}

def MemPlan_TextureType : TypeDef<MemPlan_Dialect, "Texture"> {
  let mnemonic = "texture";
  let summary = "A CUDA texture object";
}

def MemPlan_PlaceableOpInterface : OpInterface<"PlaceableOpInterface"> {
  let cppNamespace = "::memplan";
  let description = [{ An op that takes a range of a pool. }];
  let methods = [
    InterfaceMethod<"The pool's name.",
      "::mlir::FlatSymbolRefAttr", "getPoolAttr">,
    InterfaceMethod<"The offset, or null until the op is placed.",
      "::mlir::IntegerAttr", "getOffsetAttr">,
    InterfaceMethod<"Places the op.",
      "void", "setOffsetAttr", (ins "::mlir::IntegerAttr":$offset)>,
    InterfaceMethod<"The bytes and alignment of the whole range.",
      "::memplan::Request", "getRequest">,
  ];
  let extraClassDeclaration = [{
    std::optional<int64_t> getOffset();
    void place(int64_t offset);
  }];
}

// ODS reads an I64Attr as unsigned, and a negative value must stay negative
// for the range rule to refuse it.
def MemPlan_BytesAttr : TypedSignlessIntegerAttrBase<
    I64, "int64_t", "64-bit signless integer attribute"> {
  let convertFromStorage = "$_self.getInt()";
}

#endif // MEMPLAN_DIALECT_MEMPLANBASE_TD
