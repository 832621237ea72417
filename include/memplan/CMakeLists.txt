function(memplan_generate_dialect_part name input generator)
  memplan_tablegen(Dialect/${input}.td Dialect/${name}.h.inc
    -gen-${generator}-decls ${ARGN})
  memplan_tablegen(Dialect/${input}.td Dialect/${name}.cpp.inc
    -gen-${generator}-defs ${ARGN})
endfunction()

memplan_generate_dialect_part(Attributes MemPlan attrdef
  -attrdefs-dialect=memplan)
memplan_generate_dialect_part(Dialect MemPlanBase dialect -dialect=memplan)
memplan_generate_dialect_part(Enums MemPlan enum)
memplan_generate_dialect_part(Interfaces MemPlanBase op-interface)
memplan_generate_dialect_part(Ops MemPlan op)
memplan_generate_dialect_part(Types MemPlanBase typedef
  -typedefs-dialect=memplan)

# Each file under Passes/ declares one family of passes.
file(GLOB families CONFIGURE_DEPENDS Passes/*.td)
foreach(family IN LISTS families)
  cmake_path(GET family STEM family)
  memplan_tablegen(Passes/${family}.td Passes/${family}.h.inc
    -gen-pass-decls -name=${family})
endforeach()
