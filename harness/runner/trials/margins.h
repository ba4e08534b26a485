/* What lies just past a secret buffer or a heap block counts as secret. In another program, it may
 * be the rest of a key that was declared too short, or the next block. */
#ifndef SGS_MARGINS_H
#define SGS_MARGINS_H

#include "round.h"

/* Of what sgs_pages() gave. A guard page follows that, so nothing else lies this near. */
enum { SGS_MARGIN_BYTES = 4096 };

void sgs_set_margin(const uint8_t *end, size_t size, bool is_there);
/* Those of the round's secret buffers. */
void sgs_set_margins(const sgs_round *round, bool are_there);

#endif
