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
    | `memplan.unsigned` | a function argument or result | callers see its signless integers as unsigned |
    | `memplan.memory = "constant"` | a function argument, a global | kernels read it from `constant`, `texture` or `global` memory |
    | `memplan.source = "k.ptx"` | a kernel with an empty body | the file that holds its code |
    | `memplan.index_bits = 32` | a kernel | the width of its index values, 32 or 64 |
    | `memplan.chip = "sm_90"` | a module | the chip that its kernels are planned for |

    A name may also stand on a function's argument or result. `no_reuse` and
    `donated` may be given as `true` or `false`. The passes record these:

    | attribute | on | value |
    | --- | --- | --- |
    | `memplan.exclusive` | a mutable global | each function takes its address once, keeps no pointer, and calls none that uses it |
    | `memplan.curve` | a function | pairs of live bytes and the extra multiply-adds that would reach them |
    | `memplan.operands` | a pool | by the name of an op, the numbers of its operands that must lie there |
    | `memplan.transfers` | a function | a `#memplan.transfers` |
    | `memplan.target` | a module | a `#memplan.target` |
    | `memplan.allocator` | a pool | the op that allocates its arena: `"gpu.alloc"` or `"gpu.alloc host_shared"` |
    | `memplan.temporary` | an allocation | set if nothing frees it yet, so that `memplan-import` must plan or free it |
    | `memplan.shrink` | a function | a `#memplan.shrink` |
    | `memplan.multiply_adds` | a function | the work of one call, before shrinking |
    | `memplan.scaling` | a function | a `#memplan.scaling` |
    | `memplan.stream` | a loop | a `#memplan.stream` |
    | `memplan.kernel` | a kernel | its `family` and `tile` |
    | `memplan.placements` | a kernel | an array of `#memplan.placement` |
    | `memplan.can_shrink` | a kernel | set if a smaller tile remains to be tried |
    | `memplan.spilled` | a module | how often each kernel has spilled registers |
    | `memplan.usage`, `memplan.traffic` | a kernel | a `#memplan.usage`, a `#memplan.traffic` |
    | `memplan.weights_offset`, `memplan.state_offset` | a lowered global | its offset in the weights or the state |

    Any other `memplan.*` name is an error, as is one of these on another kind
    of op or with another kind of value.
  }];
  // Each has a key in MemPlan.h, and a rule in VerifyAttributes.cpp.
  let discardableAttrs = (ins
    "::mlir::StringAttr":$access,
    "::mlir::StringAttr":$allocator,
    "::mlir::DenseI64ArrayAttr":$bounds,
    "::mlir::UnitAttr":$can_shrink,
    "::mlir::StringAttr":$chip,
    "::mlir::DenseI64ArrayAttr":$curve,
    "::mlir::UnitAttr":$donated,
    "::mlir::DictionaryAttr":$operands,
    "::mlir::UnitAttr":$exclusive,
    "::mlir::IntegerAttr":$index_bits,
    "::mlir::DictionaryAttr":$kernel,
    "::mlir::StringAttr":$memory,
    "::mlir::IntegerAttr":$multiply_adds,
    "::mlir::StringAttr":$name,
    "::mlir::UnitAttr":$no_reuse,
    "::mlir::ArrayAttr":$placements,
    "::mlir::FlatSymbolRefAttr":$pool,
    "::memplan::ScalingAttr":$scaling,
    "::memplan::ShrinkAttr":$shrink,
    "::mlir::StringAttr":$source,
    "::mlir::DictionaryAttr":$spilled,
    "::mlir::IntegerAttr":$state_offset,
    "::memplan::StreamAttr":$stream,
    "::memplan::TargetAttr":$target,
    "::mlir::UnitAttr":$temporary,
    "::memplan::TrafficAttr":$traffic,
    "::memplan::TransfersAttr":$transfers,
    "::mlir::StringAttr":$unplanned,
    "::mlir::UnitAttr":$unsigned,
    "::memplan::UsageAttr":$usage,
    "::mlir::IntegerAttr":$weights_offset);
  let extraClassDeclaration = [{
    /// Verifies our attributes on a kernel's workgroup attribution, which MLIR
    /// shows to no dialect.
    static ::mlir::LogicalResult
    verifyAttribution(::mlir::BlockArgument buffer,
                      ::mlir::DictionaryAttr attributes);
  }];
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
  let hasOperationAttrVerify = 1;
  let hasRegionArgAttrVerify = 1;
  let hasRegionResultAttrVerify = 1;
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

def MemPlan_TokenType : TypeDef<MemPlan_Dialect, "Token"> {
  let mnemonic = "token";
  let summary = "A transfer that may still be under way";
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

def MemPlan_AsyncOpInterface : OpInterface<"AsyncOpInterface"> {
  let cppNamespace = "::memplan";
  let description = [{
    For an embedder's ops that start work which goes on after control has passed
    them, or that wait for such work. A token may have any type. An op that does
    both starts its work only once the work that it awaits is done.

    Without this interface, each result of an op of an unknown dialect that
    takes a buffer may be a token, unless it is a buffer, a float or a vector.
    If nothing is known to wait for it, the op's buffers stay unplanned. An op
    whose results are no tokens says so by having the interface and its defaults.
  }];
  let methods = [
    InterfaceMethod<"The result that stands for the work that it starts, if any.",
      "::mlir::Value", "getStartedToken", (ins), "", "return {};">,
    InterfaceMethod<"The operands whose work it waits for.",
      "::llvm::SmallVector<::mlir::Value>", "getAwaitedTokens", (ins), "",
      "return {};">,
  ];
}

// ODS reads an I64Attr as unsigned, and a negative value must stay negative
// for the range rule to refuse it.
def MemPlan_BytesAttr : TypedSignlessIntegerAttrBase<
    I64, "int64_t", "64-bit signless integer attribute"> {
  let convertFromStorage = "$_self.getInt()";
}

#endif // MEMPLAN_DIALECT_MEMPLANBASE_TD
