/* XKCP's scalar code reads its settings from a file of this name. Full unrolling is no faster in a
 * loop, and slower between other work, where it overflows the micro-op cache. */
#define KeccakP1600_implementation_config "2 rounds unrolled"
#define KeccakP1600_unrolling 2
