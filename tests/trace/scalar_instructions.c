/* Each marked line leaks. Every other line holds a secret where it does no harm. */
// clang-format off
#include "sigscope_kernel.h"

#include <string.h>

#define RUN(text)                                                                                  \
    __asm__ volatile("" text                                                                       \
                     :                                                                             \
                     : [all] "m"(all), [bit] "r"(all & 1), [table] "r"(table), [seven] "m"(seven)  \
                     : "rax", "rcx", "rdx", "rsi", "rdi", "rbx", "xmm0", "xmm1", "cc", "memory")

static uint64_t table[64], all, seven = 7;
static __thread uint64_t own_divisor;

void sigscope_kernel(uint8_t output[SIGSCOPE_OUTPUT_BYTES],
                     const uint8_t secret[SIGSCOPE_SECRET_BYTES], const uint8_t *input,
                     size_t input_bytes) {
    (void)input, (void)input_bytes;
    memcpy(&all, secret, sizeof all);
    *(volatile uint64_t *)&own_divisor = all | 1;

    RUN("mov %[all], %%rax; nopl (%%rax); lea (%%rax,%%rax), %%rax");
    RUN("mov %[table], %%rax; sub %[bit], %%rax; mov (%%rax,%[bit]), %%cl");
    RUN("test %[bit], %[bit]; cmovz (%[table]), %%rax");
    RUN("mov %[table], %%rax; mov (%%rax), %%cl; add %[bit], %%rax");
    RUN("mov (%%rax), %%cl");                                 /* LEAK: address */
    RUN("movb $0, (%[table],%[bit])");                        /* LEAK: address */
    RUN("prefetcht0 (%[table],%[bit])");                      /* LEAK: address */
    RUN("mov %[table], %%rbx; mov %[all], %%al; xlat");       /* LEAK: address */
    RUN("mov %[all], %%rax; mov $1, %%al; mov %[table], %%rbx; xlat");
    RUN("movzbl %[all], %%eax; bt %%rax, (%[table])");        /* LEAK: address */
    RUN("bt %[bit], (%[table])");
    RUN("lea (%[table],%[bit]), %%rsi; lodsb");               /* LEAK: address */
    RUN("mov %[bit], %%rcx; mov %[table], %%rdi; rep stosb"); /* LEAK: branch */
    RUN("lea %[all], %%rdi; mov $0, %%al; mov $8, %%ecx; repe scasb"); /* LEAK: branch */

    RUN("mov %[all], %%rax; xor %%edx, %%edx; divq %[seven]");  /* LEAK: division */
    RUN("mov $9, %%eax; mov %[bit], %%rdx; divq %[seven]");     /* LEAK: division */
    RUN("lea 1(%[bit]), %%rcx; mov $9, %%eax; cqo; idiv %%rcx"); /* LEAK: division */
    RUN("mov %[all], %%rcx; or $256, %%ecx; mov $9, %%eax; div %%ch"); /* LEAK: division */
    RUN("mov %[all], %%rcx; mov $3, %%ch; mov %%rcx, %%rax; mov $9, %%ax; div %%ch");
    RUN("mov %[all], %%rax; mov $9, %%ax; mov %%rax, %%rdx; mov $0, %%dx; divw %[seven]");
    __asm__ volatile("mov $9, %%eax; cltd; divl %0" : : "m"(own_divisor) : "rax", "rdx"); /* LEAK: division */

    RUN("movq %[seven], %%xmm0; divsd %[all], %%xmm0"); /* LEAK: division */
    RUN("movq %[all], %%xmm0; divss %[seven], %%xmm0"); /* LEAK: division */
    RUN("movq %[seven], %%xmm0; movhps %[all], %%xmm0; sqrtpd %%xmm0, %%xmm1"); /* LEAK: division */
    RUN("movq %[seven], %%xmm0; movhps %[all], %%xmm0; divsd %%xmm0, %%xmm0");
    RUN("movq %[all], %%xmm0; sqrtsd %[seven], %%xmm0");
    RUN("fildq %[all]; fsqrt; fstp %%st(0)");                /* LEAK: division */
    RUN("fildq %[all]; fildq %[seven]; fdivp; fstp %%st(0)"); /* LEAK: division */
    RUN("fld1; fidivl %[all]; fstp %%st(0)");                /* LEAK: division */
    RUN("fildq %[all]; fld1; fidivl %[seven]; fstp %%st(0); fstp %%st(0)");

    RUN("movq %[all], %%xmm0; mov %[table], %%rdi; maskmovdqu %%xmm0, %%xmm1"); /* LEAK: address */
    RUN("movq %[all], %%xmm1; pxor %%xmm0, %%xmm0; mov %[table], %%rdi; maskmovdqu %%xmm0, %%xmm1");

    /* The flags, the loop instructions and the red zone survive all that is recorded. */
    RUN("stc; mov $3, %%ecx; 1: mov (%[table],%%rcx), %%al; loop 1b; jrcxz 2f; ud2; 2: jc 3f; ud2; 3:");
    RUN("movq $5, -120(%%rsp); jmp 1f; 1: cmpq $5, -120(%%rsp); je 2f; ud2; 2:");

    /* Last, since runs that part are compared no further. */
    RUN("lea 1f(%%rip), %%rax; add %[bit], %%rax; jmp *%%rax; 1: nop; nop"); /* LEAK: branch */
    output[0] = 0;
}
