/* One unmasked bit that only some public values bring about, for Cortex-M4. Each function moves a
 * secret to a new mask, as `one_bit` of ../gadgets does. Its twin NAME_sound keeps the whole mask.
 *
 * r0 is the output, r1 the shares, r2 a random word, and r3 a public word.
 */
.syntax unified
.thumb

.macro gadget name
.section .text.\name, "ax", %progbits
.global \name
.type \name, %function
\name:
    ldr r2, [r2]
    ldr r3, [r3]
.endm

/* To the mask in r2. */
.macro remask
    ldr r3, [r1]
    eors r3, r2
    push {r0}
    ldr r12, [r1, #4]
    movs r1, #0
    eor r1, r3, r12
    str r1, [r0]
    pop {r0}
    str r2, [r0, #4]
    bx lr
.endm

/* `shift` is lsr to lose a bit of the mask, or ror to keep it. */
.macro behind_branch name, one_in, shift
gadget \name
    tst r3, #\one_in - 1
    bne 1f
    \shift r2, r2, #1
1:  remask
.endm

/* With no branch: the count of the shift is 1 or 0. */
.macro selected name, one_in, shift
gadget \name
    ands r3, #\one_in - 1
    subs r3, #1
    lsrs r3, #31
    \shift r2, r2, r3
    remask
.endm

/* Every instruction and every way on from it is common. Only the pair of branches is rare. */
.macro behind_both name, shift
gadget \name
    mov r12, r2
    tst r3, #0x07
    bne 1f
    \shift r12, r2, #1
1:  tst r3, #0x70
    bne 2f
    mov r2, r12
2:  mov r12, #0
    remask
.endm

.irp one_in, 2, 8, 64
behind_branch branch_\one_in, \one_in, lsr
behind_branch branch_\one_in\()_sound, \one_in, ror
.endr

.irp one_in, 8, 256
selected selection_\one_in, \one_in, lsr
selected selection_\one_in\()_sound, \one_in, ror
.endr

behind_both two_branches, lsr
behind_both two_branches_sound, ror
