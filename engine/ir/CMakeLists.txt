add_custom_target(sluice_ir_tablegen)

# sluice_tablegen(FILE.td KIND... [DIALECT name]) runs TableGen on a file of the current folder.
# Each KIND (Dialect, Ops, Attrs, Types or Enums) gives KIND's declarations and definitions, as in
#   #include "engine/ir/aie/Aie.Attrs.h.inc"
#   #include "engine/ir/aie/Aie.Attrs.cpp.inc"
function(sluice_tablegen file)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" DIALECT "")
  cmake_path(GET file STEM stem)
  set(generator_Dialect dialect)
  set(generator_Ops op)
  set(generator_Attrs attrdef)
  set(generator_Types typedef)
  set(generator_Enums enum)
  set(filter_Dialect -dialect=${arg_DIALECT})
  set(filter_Attrs -attrdefs-dialect=${arg_DIALECT})
  set(filter_Types -typedefs-dialect=${arg_DIALECT})
  set(LLVM_TARGET_DEFINITIONS ${file})
  set(includes -I${PROJECT_SOURCE_DIR} -I${LLVM_INCLUDE_DIR})
  foreach(kind IN LISTS arg_UNPARSED_ARGUMENTS)
    mlir_tablegen(${stem}.${kind}.h.inc -gen-${generator_${kind}}-decls ${filter_${kind}} ${includes})
    mlir_tablegen(${stem}.${kind}.cpp.inc -gen-${generator_${kind}}-defs ${filter_${kind}} ${includes})
  endforeach()
  add_custom_target(sluice_tablegen_${stem} DEPENDS ${TABLEGEN_OUTPUT})
  add_dependencies(sluice_ir_tablegen sluice_tablegen_${stem})
endfunction()

sluice_add_layer(ir mlir sluice_program MLIRIR MLIRParser
  MLIRAffineDialect MLIRArithDialect MLIRControlFlowDialect MLIRFuncDialect MLIRIndexDialect
  MLIRMathDialect MLIRMemRefDialect MLIRSCFDialect MLIRUBDialect MLIRVectorDialect
  MLIRLinalgDialect MLIRComplexDialect MLIRTensorDialect)
add_dependencies(sluice_ir sluice_ir_tablegen)
# Generated code is not ours to warn about.
target_include_directories(sluice_ir SYSTEM PUBLIC ${PROJECT_BINARY_DIR})

# One folder for each dialect.
file(GLOB dialects CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(dialect IN LISTS dialects)
  cmake_path(GET dialect PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
