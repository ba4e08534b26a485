/* Keeps what a target declassifies from looking like a leak.
 *
 * From its mark on, a value is *pinned*: it is replaced by the reference call's. But it was
 * computed before the mark, and copies stay in registers. So some *pilot* calls find the points
 * that always hold a byte, a halfword or a word of it. Those are given the reference's values too,
 * in each call where they hold it again.
 */
#ifndef SGS_POWER_PUBLIC_VALUES_H
#define SGS_POWER_PUBLIC_VALUES_H

#include "recording.h"

/* In a free call, nothing is pinned. */
typedef enum { SGS_REFERENCE_CALL, SGS_FREE_CALL, SGS_PILOT_CALL, SGS_TRACED_CALL } sgs_call_role;

/* Brackets each call. The reference comes first, and then the pilots, if anything was public.
 * Once they are settled, another reference starts afresh. */
void sgs_public_start(sgs_call_role next);
void sgs_public_stop(const sgs_recording *recording);
void sgs_public_pin(uint8_t *bytes, size_t size);
bool sgs_public_exists(void);

/* After the last pilot. */
void sgs_public_settle(const sgs_recording *recording);

#endif
