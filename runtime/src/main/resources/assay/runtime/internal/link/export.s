# Every function of a stand-in hands its name and its argument words to assay_call, so none needs a prototype.
.section .note.GNU-stack, "", @progbits
.text

forward:
  .cfi_startproc
  .irp register, %r9, %r8, %rcx, %rdx, %rsi, %rdi
  push \register
  .cfi_adjust_cfa_offset 8
  .endr
  mov %r11, %rdi
  mov %r10, %rsi
  mov %rsp, %rdx
  lea 56(%rsp), %rcx
  sub $8, %rsp
  .cfi_adjust_cfa_offset 8
  call assay_call@PLT
  add $56, %rsp
  .cfi_adjust_cfa_offset -56
  ret
  .cfi_endproc

.macro export name, version
  .pushsection .rodata
1:
  .asciz "\name"
  .popsection
  .globl \name
  .type \name, @function
\name:
  lea 1b(%rip), %r11
  mov $\version, %r10d
  jmp forward
.endm
