// Chooses the instruction set.
#include "math/lanes.h"

#include <stdatomic.h>
#include <string.h>

#include "base/error.h"
#include "iksolve/job.h"

static atomic_int chosen_set = IK_NONE;

static bool cpu_has(InstructionSet set) {
#ifdef PLAIN_AVX512
    if (set == INSTRUCTIONS_AVX512)
        return true;
#endif
#ifdef __x86_64__
    if (set == INSTRUCTIONS_AVX512)
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq");
    if (set == INSTRUCTIONS_AVX2)
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#endif
    return set == INSTRUCTIONS_BASELINE;
}

// Wider is faster, but Zen 4 runs eight lanes as two halves. That gains a batch of arms less than
// it costs a single solve or a bake.
static InstructionSet set_ranked(int rank) {
#if defined(__x86_64__) && !defined(PLAIN_AVX512)
    if (__builtin_cpu_is("amdfam19h") && rank < INSTRUCTIONS_BASELINE)
        return rank == 0 ? INSTRUCTIONS_AVX2 : INSTRUCTIONS_AVX512;
#endif
    return rank;
}

// The sets that this CPU has, counted from the fastest; IK_NONE past the last.
static int available_set(int index) {
    for (int rank = 0; rank < INSTRUCTION_SET_COUNT; rank++)
        if (cpu_has(set_ranked(rank)) && index-- == 0)
            return set_ranked(rank);
    return IK_NONE;
}

InstructionSet ik__instruction_set(void) {
    int set = chosen_set;
    return set == IK_NONE ? available_set(0) : set;
}

InstructionSet ik__bone_instruction_set(void) {
#ifdef __x86_64__
    if (chosen_set == IK_NONE && cpu_has(INSTRUCTIONS_AVX512))
        return INSTRUCTIONS_AVX512;
#endif
    return ik__instruction_set();
}

const char *ik__instruction_set_name(InstructionSet set) {
    static const char *const NAMES[INSTRUCTION_SET_COUNT] = {
#ifdef __x86_64__
        "avx512", "avx2",
#endif
        "baseline"};
    return NAMES[set];
}

const char *ik_instruction_set(int index) {
    int set = available_set(index);
    return set == IK_NONE ? NULL : ik__instruction_set_name(set);
}

IkResult ik_use_instruction_set(const char *name, IkError *error) {
    for (int index = 0; ik_instruction_set(index); index++) {
        if (strcmp(name, ik_instruction_set(index)) == 0) {
            chosen_set = available_set(index);
            return IK_OK;
        }
    }
    return IK_FAIL(error, IK_UNSUPPORTED,
                   "this CPU has no instruction set \"%s\": the fastest that it has is \"%s\", and "
                   "every CPU has \"baseline\"",
                   name, ik_instruction_set(0));
}
