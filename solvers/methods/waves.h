// The problem that every closed form here comes down to: find the angles a and b at which two
// sinusoids of a equal two sinusoids of b. It has at most four roots.
#ifndef IK_METHODS_WAVES_H
#define IK_METHODS_WAVES_H

#include "math/wide.h"
#include "methods/quartic.h"

// A side whose two waves are this nearly in phase is taken to be exactly so. The quartic would
// divide by the difference.
#define IN_PHASE 1e-5

typedef struct WideWave {
    Wide constant, cos, sin;
} WideWave;

// The left or the right sides of both equations.
typedef struct WaveSide {
    WideWave waves[2];
    Wide near; // the angle to take where any would do
} WaveSide;

// One root in each lane. Where there is none, the nearest miss stands in.
typedef struct Roots {
    WideTurn turns[2];
    Wide slack;         // by how much the equations are missed
    Wide amplitude;     // near 0, an angle hardly matters: the root is one of a family
    Wide fold;          // near 0, two roots meet
    Wide flaw;          // the size of the terms that were neglected
    Wide rival_squared; // of nearest roots: no other root is nearer `near` than this
} Roots;

// In place of a root's number: the root whose angles are each the nearer to `near`.
#define NEAREST_ROOTS (-1)

WIDE_INLINE WideTurn wide_turn(Wide angle) {
    WideTurn half = wide_half_turn(angle);
    return (WideTurn){1 - 2 * half.sin * half.sin, 2 * half.sin * half.cos};
}

WIDE_INLINE WideTurn turn_select(WideMask mask, WideTurn if_set, WideTurn otherwise) {
    return (WideTurn){wide_select(mask, if_set.cos, otherwise.cos),
                      wide_select(mask, if_set.sin, otherwise.sin)};
}

WIDE_INLINE WideWave wave_select(WideMask mask, WideWave if_set, WideWave otherwise) {
    return (WideWave){wide_select(mask, if_set.constant, otherwise.constant),
                      wide_select(mask, if_set.cos, otherwise.cos),
                      wide_select(mask, if_set.sin, otherwise.sin)};
}

WIDE_INLINE WideWave wave_mix(const WideWave waves[2], Wide first, Wide second) {
    return (WideWave){waves[0].constant * first + waves[1].constant * second,
                      waves[0].cos * first + waves[1].cos * second,
                      waves[0].sin * first + waves[1].sin * second};
}

WIDE_INLINE Wide in_step(WideWave a, WideWave b) {
    return a.cos * b.cos + a.sin * b.sin;
}

// The two turns at which a wave is zero, or else comes nearest to it.
typedef struct Zeros {
    WideTurn turns[2];
    Wide amplitude;
    Wide room; // by how much the wave passes zero
} Zeros;

WIDE_INLINE Zeros wave_zeros(WideWave wave) {
    Wide squared = in_step(wave, wave), inverse = 1 / (squared + 1e-300);
    Wide amplitude = wide_sqrt(squared);
    Wide across = wide_sqrt(wide_max(squared - wave.constant * wave.constant, wide(0)));
    Wide along = wide_clamp(-wave.constant, -amplitude, amplitude);
    Wide cos = wave.cos * inverse, sin = wave.sin * inverse;
    return (Zeros){{{along * cos - across * sin, along * sin + across * cos},
                    {along * cos + across * sin, along * sin - across * cos}},
                   amplitude,
                   amplitude - wide_abs(wave.constant)};
}

// Picks one of a wave's zeros: by `bit` of each lane's root number, or the nearer. The wave is to
// be multiplied by `scale`, which its zeros need not wait for.
WIDE_INLINE WideTurn pick_zero(WideWave wave, Wide scale, Wide near_angle, double vague,
                               int first_root, int bit, Roots *roots) {
    Zeros zeros = wave_zeros(wave);
    zeros.room *= scale, zeros.amplitude *= scale;
    roots->slack += wide_max(-zeros.room, wide(0));
    roots->amplitude = wide_min(roots->amplitude, zeros.amplitude);
    roots->fold = wide_min(roots->fold, wide_abs(zeros.room));

    if (first_root == NEAREST_ROOTS) {
        WideTurn near = wide_turn(near_angle);
        WideMask first = wave.cos * near.sin > wave.sin * near.cos;
        WideTurn rival = turn_select(first, zeros.turns[1], zeros.turns[0]);
        Wide chord_squared = 2 - 2 * (rival.cos * near.cos + rival.sin * near.sin);
        roots->rival_squared = wide_min(roots->rival_squared, chord_squared);
        return turn_select(first, zeros.turns[0], zeros.turns[1]);
    }

    static const Lanes BITS[2] = {{{0, 1, 0, 1, 0, 1, 0, 1}}, {{0, 0, 1, 1, 0, 0, 1, 1}}};
    WideTurn turn =
        turn_select(wide_load_from(&BITS[bit], first_root) > 0, zeros.turns[1], zeros.turns[0]);
    WideMask open = zeros.amplitude < vague;
    return wide_bits(open) ? turn_select(open, wide_turn(near_angle), turn) : turn;
}

// One mix of the equations is free of the angle of a side that is in phase, and so gives the other
// angle. That side is the right one where `right` is set.
WIDE_INLINE void match_in_phase(const WaveSide sides[2], WideMask right, double vague,
                                int first_root, Roots *roots) {
    WideWave own[2], other[2];
    UNROLLED
    for (int i = 0; i < 2; i++) {
        own[i] = wave_select(right, sides[1].waves[i], sides[0].waves[i]);
        other[i] = wave_select(right, sides[0].waves[i], sides[1].waves[i]);
        other[i].constant -= own[i].constant;
    }
    WideWave stronger =
        wave_select(in_step(own[0], own[0]) > in_step(own[1], own[1]), own[0], own[1]);
    Wide first = in_step(own[0], stronger), second = in_step(own[1], stronger) + 1e-100;
    Wide scale = 1 / wide_sqrt(first * first + second * second);

    WideTurn other_turn =
        pick_zero(wave_mix(other, -second, first), scale,
                  wide_select(right, sides[0].near, sides[1].near), vague, first_root, 1, roots);
    WideWave known = wave_mix(other, first, second), remaining = wave_mix(own, first, second);
    remaining.constant =
        -(known.constant + known.cos * other_turn.cos + known.sin * other_turn.sin);
    WideTurn own_turn =
        pick_zero(remaining, scale, wide_select(right, sides[1].near, sides[0].near), vague,
                  first_root, 0, roots);
    roots->turns[0] = turn_select(right, other_turn, own_turn);
    roots->turns[1] = turn_select(right, own_turn, other_turn);
}

// Every lane has the same equations here.
static void match_by_quartic(const WaveSide sides[2], int solved, int first_root, Roots *roots) {
    Wave plain[2][2];
    for (int side = 0; side < 2; side++) {
        for (int i = 0; i < 2; i++) {
            const WideWave *wave = &sides[side].waves[i];
            plain[side][i] = (Wave){wave->constant[0], wave->cos[0], wave->sin[0]};
        }
    }
    QuarticRoot found[WAVE_ROOTS];
    ik__match_by_quartic(plain, solved, found);
    for (int lane = 0; lane < WIDE_LANES; lane++) {
        const QuarticRoot *root = &found[(first_root + lane) % WAVE_ROOTS];
        for (int side = 0; side < 2; side++)
            roots->turns[side].cos[lane] = root->cos[side],
            roots->turns[side].sin[lane] = root->sin[side];
        roots->slack[lane] = root->slack;
        roots->amplitude[lane] = root->amplitude;
        roots->fold[lane] = root->fold;
    }
    roots->flaw = wide(0);
}

// Gives the lanes the roots from `first_root` on, if they all have the same equations; or each lane
// its NEAREST_ROOTS, which is sound only where the flaw is below IN_PHASE. An angle whose wave has
// an amplitude below `vague` takes its `near` value.
WIDE_INLINE void match_waves(const WaveSide sides[2], double vague, int first_root, Roots *roots) {
    // About the squares of the larger and the smaller singular value of each side.
    Wide size[2], spread[2];
    UNROLLED
    for (int side = 0; side < 2; side++) {
        const WideWave *waves = sides[side].waves;
        Wide determinant = waves[0].cos * waves[1].sin - waves[0].sin * waves[1].cos;
        size[side] = in_step(waves[0], waves[0]) + in_step(waves[1], waves[1]);
        spread[side] = determinant * determinant / (size[side] + 1e-300);
    }

    // Of two sides that are in phase, the fainter says less surely which mix is free of it.
    WideMask left = spread[0] < IN_PHASE * IN_PHASE, right = spread[1] < IN_PHASE * IN_PHASE;
    right &= ~left | (size[1] > size[0]);
    roots->slack = wide(0);
    roots->amplitude = roots->fold = wide(1);
    roots->rival_squared = wide(INFINITY);
    roots->flaw = wide_sqrt(wide_select(right, spread[1], spread[0]));
    if (first_root == NEAREST_ROOTS || wide_bits(left | right))
        match_in_phase(sides, right, vague, first_root, roots);
    else
        match_by_quartic(sides, spread[1][0] > spread[0][0], first_root, roots);
}

#endif
