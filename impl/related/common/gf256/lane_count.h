/* Vectors of bytes are as wide as the CPU allows, but no wider than SGS_BYTE_LANES_WANTED needs. */
#ifndef SGS_LANE_COUNT_H
#define SGS_LANE_COUNT_H

#if defined(__AVX512BW__) && SGS_BYTE_LANES_WANTED > 32
#define SGS_BYTE_LANES 64
#elif defined(__AVX2__) && SGS_BYTE_LANES_WANTED > 16
#define SGS_BYTE_LANES 32
#else
#define SGS_BYTE_LANES 16
#endif

#endif
