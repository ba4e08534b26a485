/* What a block records of each instruction: all that could steer its timing. */
#ifndef SGS_PROBES_H
#define SGS_PROBES_H

#include "blocks.h"

void sgs_probes_open(void);
/* The calls that follow add probes and words to this block, and write the code that fills them. */
void sgs_probes_start(sgs_block *started);
void sgs_probes_put_before(const sgs_instruction *instruction);
void sgs_probes_put_after(const sgs_instruction *instruction);

#endif
