/* XKCP's times4 code reads its settings from a file of this name. Two rounds fit the micro-op
 * cache; the six or twelve that XKCP ships do not. */
#define KeccakP1600times4_implementation_config "AVX2, 2 rounds unrolled"
#define KeccakP1600times4_unrolling 2
#define KeccakP1600times4_useAVX2
