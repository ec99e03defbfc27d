// LLVM's debug information, which bytecode stores in binary.
#file = #llvm.di_file<"a.c" in "/src">
#unit = #llvm.di_compile_unit<id = distinct[0]<>, sourceLanguage = DW_LANG_C, file = #file, producer = "cc", isOptimized = true, emissionKind = Full>
#int = #llvm.di_basic_type<tag = DW_TAG_base_type, name = "int", sizeInBits = 32, encoding = DW_ATE_signed>
#pointer = #llvm.di_derived_type<tag = DW_TAG_pointer_type, baseType = #int, sizeInBits = 64, dwarfAddressSpace = 3>
#array = #llvm.di_composite_type<tag = DW_TAG_array_type, baseType = #int, flags = Vector, elements = #llvm.di_subrange<count = 4 : i64>>
#signature = #llvm.di_subroutine_type<callingConvention = DW_CC_normal, types = #int, #pointer, #array>
#function = #llvm.di_subprogram<id = distinct[1]<>, compileUnit = #unit, scope = #file, name = "f", file = #file, line = 3, subprogramFlags = "Definition|Optimized", type = #signature>
#variable = #llvm.di_local_variable<scope = #llvm.di_lexical_block<scope = #function, file = #file, line = 4>, name = "x", arg = 1, type = #int>
llvm.func @f(%x: i32) {
  llvm.intr.dbg.value #variable #llvm.di_expression<[DW_OP_deref, DW_OP_LLVM_fragment(0, 16)]> = %x : i32
  llvm.br ^next {loop_annotation = #llvm.loop_annotation<mustProgress = true>}
^next:
  llvm.return
} loc(fused<#function>["a.c":3:1])
