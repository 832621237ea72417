//===- PoolOps.td - Pools, and what lasts as long ----------*- tablegen -*-===//

#ifndef MEMPLAN_DIALECT_POOLOPS_TD
#define MEMPLAN_DIALECT_POOLOPS_TD

include "memplan/Dialect/MemPlanBase.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def MemPlan_PoolOp : MemPlan_Op<"pool", [Symbol]> {
  let summary = "A run of bytes, and the rules for addressing it";
  let description = [{
    A pool with a `capacity` is *local*: the chip has that many bytes. A pool
    without one is *global*: it plans relative offsets, and the loader supplies
    storage. A `host` pool is global, in host memory that a device can map.

    Sizes are rounded up to the `granule`. `base` is the address of offset
    zero as descriptors see it. Every range must fit the `format`. An
    allocation goes to the first pool of its memory `space`, unless it names
    another.

    Where some pools are `compute`, ops may touch only those. Pools that have a
    `cost` for each byte that is accessed are filled cheapest first.

    ```mlir
    memplan.pool @sram space 1 capacity 65536 compute cost 1
    memplan.pool @workspace granule 16 format <bits = 32>
    memplan.pool @shared space #gpu.address_space<workgroup> capacity 49152
    ```
  }];
  let arguments = (ins
    SymbolNameAttr:$sym_name,
    OptionalAttr<AnyAttr>:$space,
    OptionalAttr<MemPlan_AddressFormatAttr>:$format,
    OptionalAttr<MemPlan_BytesAttr>:$granule,
    OptionalAttr<MemPlan_BytesAttr>:$base,
    OptionalAttr<MemPlan_BytesAttr>:$capacity,
    UnitAttr:$host,
    UnitAttr:$compute,
    OptionalAttr<MemPlan_BytesAttr>:$cost);
  let builders = [
    OpBuilder<(ins "::llvm::StringRef":$name, "::mlir::Attribute":$space,
                   "const ::memplan::PoolRules &":$rules)>
  ];
  let assemblyFormat = [{
    $sym_name oilist(`space` $space | `host` $host | `granule` $granule
      | `base` $base | `capacity` $capacity | `format` custom<Format>($format)
      | `compute` $compute | `cost` $cost)
    attr-dict-with-keyword
  }];
  let extraClassDeclaration = [{
    bool isLocal() { return getCapacity().has_value(); }
    /// Whether memrefs of this memory space can lie in the pool.
    bool holds(::mlir::Attribute space);
    /// Whether this is device or CPU memory of the default space, which is
    /// what a deployment's capacity limits.
    bool isWorkspace();
    /// The pool's rules. `deploymentCapacity` applies only to a workspace.
    ::memplan::PoolRules
    getRules(int64_t deploymentCapacity = ::memplan::kMaxBytes);
  }];
  let useCustomPropertiesEncoding = 1;
  let hasVerifier = 1;
}

class MemPlan_StorageOp<string mnemonic> : MemPlan_Op<mnemonic, [
    Symbol, DeclareOpInterfaceMethods<SymbolUserOpInterface>,
    MemPlan_PlaceableOpInterface]> {
  let arguments = (ins
    SymbolNameAttr:$sym_name,
    FlatSymbolRefAttr:$pool,
    TypeAttrOf<AnyStaticShapeMemRef>:$type,
    OptionalAttr<ElementsAttr>:$value,
    OptionalAttr<MemPlan_BytesAttr>:$alignment,
    OptionalAttr<MemPlan_BytesAttr>:$offset);
  let assemblyFormat = [{
    $sym_name `in` $pool (`at` $offset^)? attr-dict `:` $type (`=` $value^)?
  }];
  let extraClassDeclaration = [{
    ::memplan::Request getRequest();
  }];
  let hasVerifier = 1;
}

def MemPlan_ConstantOp : MemPlan_StorageOp<"constant"> {
  let summary = "Read-only data, as long-lived as the module";
  let description = [{
    Data in the constant pool or a global pool. It shares no byte with
    anything. With no value it is *staged*: host code copies into it before
    the kernels that read it are launched.

    ```mlir
    memplan.constant @taps in @constant at 0 : memref<2xf32, 4>
        = dense<[0.25, 0.75]> : tensor<2xf32>
    ```
  }];
}

def MemPlan_AppendedOp : MemPlan_StorageOp<"appended"> {
  let summary = "Storage that code generation adds after assignment";
  let description = [{
    A descriptor, table or constant that must persist. It is placed above the
    pool's assigned buffers, under the same range rule. Scratch that is needed
    only for a while should be an interval instead, so that it is reused.

    ```mlir
    memplan.appended @map in @workspace at 4096 {alignment = 128}
        : memref<128xi8>
    ```
  }];
}

def MemPlan_AddressOfOp : MemPlan_Op<"address_of", [
    Pure, DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "A constant or appended storage, seen as a memref";
  let description = [{
    ```mlir
    %taps = memplan.address_of @taps : memref<2xf32, 4>
    ```
  }];
  let arguments = (ins FlatSymbolRefAttr:$storage);
  let results = (outs AnyStaticShapeMemRef:$result);
  let assemblyFormat = "$storage attr-dict `:` type($result)";
}

def MemPlan_SummaryOp : MemPlan_Op<"summary", [
    DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "A pool's figures, for later stages and other compilers";
  let description = [{
    The figures of one pool, `for` a function beside the summary, or with no
    function for the whole module. They count from the pool's base.

    | figure | meaning |
    | --- | --- |
    | `peak` | the high-water mark of the assigned buffers, callees' included |
    | `live_bound` | the most bytes live at once |
    | `optimal` | no smaller placement exists |
    | `alignment` | the storage must be congruent to the base modulo this |
    | `reserved` | the first bytes, which an earlier stage owns |
    | `appended` | the bytes from the peak to the end of appended storage |
    | `base`, `capacity` | what the summary's writer assumed |

    A summary that another stage wrote keeps its bytes: assignment continues
    above its peak. Figures that are negative or overflow are
    `corrupt-summary`. A capacity never limits a global pool.

    ```mlir
    memplan.summary @workspace for @main {peak = 768, live_bound = 768, optimal}
    ```
  }];
  let arguments = (ins
    FlatSymbolRefAttr:$pool,
    OptionalAttr<FlatSymbolRefAttr>:$function,
    MemPlan_BytesAttr:$peak,
    OptionalAttr<MemPlan_BytesAttr>:$live_bound,
    UnitAttr:$optimal,
    OptionalAttr<MemPlan_BytesAttr>:$alignment,
    OptionalAttr<MemPlan_BytesAttr>:$reserved,
    OptionalAttr<MemPlan_BytesAttr>:$appended,
    OptionalAttr<MemPlan_BytesAttr>:$base,
    OptionalAttr<MemPlan_BytesAttr>:$capacity);
  let builders = [
    OpBuilder<(ins "::mlir::FlatSymbolRefAttr":$pool,
                   "::mlir::FlatSymbolRefAttr":$function, "int64_t":$peak)>
  ];
  let assemblyFormat = "$pool (`for` $function^)? attr-dict";
  let extraClassDeclaration = [{
    /// The bytes that the pool's storage must have.
    int64_t getEnd() { return getPeak() + getAppended().value_or(0); }
  }];
  let hasVerifier = 1;
}

#endif // MEMPLAN_DIALECT_POOLOPS_TD
