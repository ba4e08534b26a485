/* Which bytes are secret: the manifest's rules, for every engine that follows secrets.
 *
 * sigscope/audit/rules.py makes the arguments. An engine's mode gives an observer, which hears of
 * each secret and each declassification, and brackets each audited call with sgs_rules_begin() and
 * sgs_rules_end(). This file defines randombytes().
 */
#ifndef SGS_RULES_H
#define SGS_RULES_H

#include "native_marks.h"
#include "round.h"

/* Where a secret comes from: the number of a buffer, or one of these. */
#define SGS_FROM_GENERATOR SIZE_MAX
#define SGS_FROM_MARK (SIZE_MAX - 1)

typedef struct {
    /* Called for the secret parts of each buffer, random draw and mark, once the bytes are in
     * place. It may overwrite them. `site` is the mark, or where randombytes() returns to. */
    void (*secret)(uint8_t *bytes, size_t size, size_t source, const void *site);
    /* Called for the public parts of a draw, and for what a hook makes public. */
    void (*declassify)(uint8_t *bytes, size_t size);
} sgs_observer;

/* From now until sgs_rules_open(), while targets are loaded or set up, every draw is secret. */
void sgs_rules_watch_set_up(sgs_observer observer);
void sgs_rules_open(const sgs_target *target, sgs_observer observer);
/* The same until sgs_rules_end(), with the open rules that name no operation. */
void sgs_rules_begin_set_up(void);

/* Call after sgs_round_prepare(). The rules apply to the opened target only: for any other, such
 * as a control, all its secret buffers and all random bytes are secret. */
void sgs_rules_begin(const sgs_round *round);
void sgs_rules_end(void);
/* Gives the observer the secret parts of these buffers, as sgs_rules_begin() does of the inputs. */
void sgs_rules_observe(const sgs_round *round, sgs_buffers which);

/* Gives the observer what a mark names. Safe in a signal handler, if the observer is. */
void sgs_rules_mark(const sgs_mark *mark, const uint8_t *site);

/* Sends {"event": "fired", "rule": index} for each rule that has fired. */
void sgs_rules_report(void);

/* The rules on functions. The engine catches each entry of such a function, and its return. */
enum { SGS_ARGUMENT_SLOTS = 32 };

typedef struct {
    uintptr_t function;
    /* On entry: rdi, rsi, rdx, rcx, r8 and r9, and then the words above the return address. */
    uint64_t slots[SGS_ARGUMENT_SLOTS];
} sgs_call;

bool sgs_rules_has_hook(uintptr_t function);
void sgs_rules_enter(const sgs_call *call);
/* `result` is a copy of rax, to be written back: the observer may be given it. On a 32-bit core,
 * a copy of the next register follows it. */
void sgs_rules_leave(const sgs_call *call, uint64_t *result);

/* The rules on variables. The engine stops before each instruction that is such a site. */
bool sgs_rules_has_site(uintptr_t instruction);
/* `register_at` finds a register by its number in DWARF. The observer may be given one. */
void sgs_rules_pass_site(uintptr_t instruction, uint64_t *(*register_at)(uint64_t number));

#endif
