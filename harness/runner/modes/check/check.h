/* Functional checks. A check is a numbered series of cases, most telling first, so that one which
 * is cut short by its budget has still tried the edges. The same seed gives the same cases. */
#ifndef SGS_CHECK_H
#define SGS_CHECK_H

#include "target.h"

typedef struct {
    uint8_t *bytes;
    size_t size;
} sgs_buffer;

typedef struct {
    sgs_buffer pk, sk, message, signed_message;
} sgs_signed;

/* What every check starts from: a target, and one signed message of it that verifies. */
typedef struct {
    sgs_target target;
    sgs_signed good;
    uint64_t seed;
    size_t round_trips;
} sgs_fixture;

typedef struct {
    const char *name;
    size_t (*case_count)(const sgs_fixture *fixture);
    /* Returns NULL if the case holds, or else what went wrong. */
    const char *(*run_case)(const sgs_fixture *fixture, size_t index);
} sgs_check;

extern const sgs_check sgs_check_round_trip, sgs_check_repeatable, sgs_check_unchanged_inputs,
    sgs_check_unaligned, sgs_check_guard_pages, sgs_check_sign_in_place, sgs_check_open_in_place,
    sgs_check_wrong_key, sgs_check_empty_input, sgs_check_truncated, sgs_check_lengthened,
    sgs_check_bit_flips;

/* Describes the case that is about to run, for the report of a failure or a crash. */
__attribute__((format(printf, 1, 2))) void sgs_describe_case(const char *format, ...);
const char *sgs_case_description(void);

/* Where a buffer starts: that many bytes past a guard page, or so that it ends at one. */
enum { SGS_ALIGNED = 0, SGS_AT_GUARD = -1 };

/* Buffers last until sgs_release_buffers(); those made before sgs_keep_buffers() last for ever. */
sgs_buffer sgs_buffer_new(size_t size, int placement);
sgs_buffer sgs_buffer_copy(sgs_buffer original, int placement);
bool sgs_buffer_equal(sgs_buffer a, sgs_buffer b);
void sgs_keep_buffers(void);
void sgs_release_buffers(void);

/* Each of these returns NULL, or what went wrong. Random bytes come from `seed`. */
const char *sgs_make_keys(const sgs_target *target, sgs_signed *keys, uint64_t seed);
/* Signs into signed_message, and sets its size. */
const char *sgs_sign(const sgs_target *target, sgs_signed *item, uint64_t seed);
/* `opened` has room for the whole signed message, and may be that very buffer. */
const char *sgs_must_open(const sgs_target *target, const sgs_signed *item, sgs_buffer opened);
const char *sgs_must_reject(const sgs_target *target, sgs_buffer signed_message, sgs_buffer pk);
/* Lengthens or shortens a detached signature. NULL for a target whose API is attached. */
const char *sgs_must_reject_resized(const sgs_fixture *fixture, long change);

/* Empty keys, a seeded message and room for its signature, all placed alike. */
sgs_signed sgs_signed_new(const sgs_target *target, size_t message_bytes, int placement,
                          uint64_t seed);
/* Key generation, signing and opening, on buffers from sgs_signed_new(). */
const char *sgs_round_trip(const sgs_target *target, sgs_signed *item, int placement,
                           uint64_t seed);

#endif
