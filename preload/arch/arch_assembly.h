// What stands around a function that is written in assembly.
#pragma once

#define ASM_EXPORTED_FUNCTION(name)                                                                          \
    ".pushsection .text\n.globl " #name "\n.type " #name ", %function\n" #name ":\n.cfi_startproc\n"
#define ASM_FUNCTION(name) ".hidden " #name "\n" ASM_EXPORTED_FUNCTION(name)
#define ASM_END(name) ".cfi_endproc\n.size " #name ", . - " #name "\n.popsection\n"
// A place inside a function that C code compares addresses with.
#define ASM_LABEL(name) ".globl " #name "\n.hidden " #name "\n" #name ":\n"
// The value of a macro.
#define ASM_TEXT(macro) ASM_TEXT_OF(macro)
#define ASM_TEXT_OF(value) #value
