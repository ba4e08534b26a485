/* XKCP's times8 code reads its settings from a file of this name. */
#define KeccakP1600times8_implementation_config "AVX512, 12 rounds unrolled"
#define KeccakP1600times8_unrolling 12
#define KeccakP1600times8_useAVX512
