/* Each marked line leaks. Every other line holds a secret where it does no harm. */
// clang-format off
#include "sigscope_kernel.h"

#include <string.h>

/* zmm20 is secret in one 32-bit lane, and k1 in the bit of that number. zmm1 is zero, k2 is full,
 * and k3 has the low 8 bits. */
#define RUN(lane, text)                                                                            \
    memset(vector, 0, sizeof vector);                                                              \
    vector[(lane) % 16] = secret[0] & 15;                                                          \
    __asm__ volatile("vmovdqu32 %[vector], %%zmm20; vpxor %%xmm1, %%xmm1, %%xmm1;"                 \
                     "kmovq %[bit], %%k1; kxnorq %%k2, %%k2, %%k2; kxnorb %%k3, %%k3, %%k3;" text  \
                     :                                                                             \
                     : [vector] "m"(vector), [table] "r"(table),                                   \
                       [bit] "r"((uint64_t)(secret[0] & 1) << (lane))                              \
                     : "xmm20", "xmm1", "xmm2", "k1", "k2", "k3", "memory")

static uint32_t table[64], vector[16];

void sigscope_kernel(uint8_t output[SIGSCOPE_OUTPUT_BYTES],
                     const uint8_t secret[SIGSCOPE_SECRET_BYTES], const uint8_t *input,
                     size_t input_bytes) {
    (void)input, (void)input_bytes;
    RUN(15, "vpgatherdd (%[table],%%zmm20,4), %%zmm2%{%%k2%}");  /* LEAK: address */
    RUN(14, "vpgatherqd (%[table],%%zmm20,4), %%ymm2%{%%k2%}");  /* LEAK: address */
    RUN(15, "vpscatterdd %%zmm1, (%[table],%%zmm20,4)%{%%k2%}"); /* LEAK: address */
    RUN(7, "vscatterdpd %%zmm1, (%[table],%%ymm20,4)%{%%k2%}");  /* LEAK: address */
    RUN(15, "vpscatterdd %%zmm1, (%[table],%%zmm1,4)%{%%k1%}");  /* LEAK: address */
    RUN(8, "vpgatherdd (%[table],%%zmm20,4), %%zmm2%{%%k3%}");
    RUN(8, "vpgatherqq (%[table],%%zmm1,4), %%zmm2%{%%k1%}");

    RUN(63, "vmovdqu8 (%[table]), %%zmm2%{%%k1%}%{z%}");                /* LEAK: address */
    RUN(31, "vmovdqu16 %%zmm1, (%[table])%{%%k1%}");                    /* LEAK: address */
    RUN(15, "vpcompressd %%zmm1, (%[table])%{%%k1%}");                  /* LEAK: address */
    RUN(15, "vpmovdb %%zmm1, (%[table])%{%%k1%}");                      /* LEAK: address */
    RUN(63, "vgf2p8mulb (%[table]), %%zmm1, %%zmm2%{%%k1%}");           /* LEAK: address */
    RUN(15, "vpcmpeqd (%[table])%{1to16%}, %%zmm1, %%k2%{%%k1%}");      /* LEAK: address */
    RUN(8, "vmovdqu64 (%[table]), %%zmm2%{%%k1%}");
    RUN(0, "vmovdqu32 %%zmm20, %%zmm2%{%%k1%}; vpermd %[vector], %%zmm20, %%zmm2");

    RUN(15, "vdivps %%zmm20, %%zmm1, %%zmm2");              /* LEAK: division */
    RUN(15, "vdivpd %%zmm1, %%zmm20, %%zmm2%{%%k3%}");      /* LEAK: division */
    RUN(15, "vsqrtps %[vector], %%zmm2");                   /* LEAK: division */
    RUN(0, "vdivps %[vector]%{1to16%}, %%zmm1, %%zmm2");    /* LEAK: division */
    RUN(15, "vsqrtps %%zmm1, %%zmm2%{%%k1%}");              /* LEAK: division */
    RUN(0, "vsqrtsd %%xmm20, %%xmm1, %%xmm2");              /* LEAK: division */
    RUN(8, "vdivps %%zmm20, %%zmm20, %%zmm2%{%%k3%}");
    RUN(0, "vdivps %%zmm1, %%zmm1, %%zmm20%{%%k3%}");
    output[0] = 0;
}
