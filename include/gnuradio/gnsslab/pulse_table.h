// The table of a signal's band-limited chips, and how a tile finds its way in it.
// compute/render/tables.py lays the tables out, and explains their terms.
#ifndef GNSSLAB_PULSE_TABLE_H
#define GNSSLAB_PULSE_TABLE_H

#include <gnuradio/gnsslab/channel.h>

namespace gnsslab {

// Mirrored by PULSE in compute/render/tables.py.
struct Pulse {
    u64 gather; // see `pattern_of`
    float unit; // the value of 1 in a weighted sum of entries
    i32 centre; // index of a group's centre, in the first phase of the first pattern
    i32 phases;
    i32 phase_stride;
    i32 pattern_stride;
    i32 imaginary_stride; // zero unless the imaginary parts have rows of their own
    i32 group_chips;
    i32 group_step;   // chips from one group to the next
    i32 pattern_sign; // a pattern's sign bits
    i32 taps;         // the groups that each step of samples adds
    i32 code_length;
    i32 symbol_chips;
};

constexpr double fixed_point_one = 4294967296.0;
constexpr int weight_bits = 14;

// The groups that reach one tile. Positions are 32.32 fixed point.
struct Groups {
    i64 oldest, oldest_step;  // the first group that a step adds, and its change in each sample
    i64 into_first, interval; // samples from the first one's centre to the tile, and between two
    i32 first_chip;
    i32 count;
};

// A step of samples adds the groups nearest its middle. Groups are placed by their centres, so code
// Doppler, which the table lacks, adds no delay.
GNSSLAB_INLINE Groups tile_groups(const Pulse& pulse, Line code, int step_samples) {
    const double middle = code.start + 0.5 * (step_samples - 1) * code.step;
    const double earliest =
        middle - 0.5 * (pulse.group_chips + (pulse.taps - 2) * pulse.group_step);
    const double chip_samples = fixed_point_one / code.step;
    const double per_chip = fixed_point_one / pulse.group_step;
    Groups groups;
    groups.first_chip = static_cast<i32>(earliest);
    groups.oldest = static_cast<i64>((earliest - groups.first_chip) * per_chip);
    groups.oldest_step = static_cast<i64>(code.step * per_chip);
    groups.into_first =
        static_cast<i64>((code.start - groups.first_chip - 0.5 * pulse.group_chips) * chip_samples);
    groups.interval = static_cast<i64>(pulse.group_step * chip_samples + 0.5);
    const i64 last = groups.oldest + (tile_samples - step_samples) * groups.oldest_step;
    groups.count = static_cast<i32>(last >> 32) + pulse.taps;
    return groups;
}

// Takes the bytes of eight chips, the group's first lowest. One product moves the bits of those in
// the group side by side, into its top byte.
GNSSLAB_INLINE i32 pattern_of(const Pulse& pulse, u64 chips) {
    return static_cast<i32>(chips * pulse.gather >> 56);
}

// All that an inner loop needs of a group.
struct Tap {
    i32 index;   // in the table, of the tile's first sample
    u32 weights; // two 16-bit integers, for an entry's two halves, with the group's sign
};

GNSSLAB_INLINE Tap place_group(const Pulse& pulse, const Groups& groups, i32 k, i32 pattern) {
    // In 32 bits, which vectorise: the exact fraction of a sample, and 18.14 bits for the whole.
    const u32 fraction =
        static_cast<u32>(groups.into_first) - k * static_cast<u32>(groups.interval);
    const i32 rough =
        static_cast<i32>(groups.into_first >> 18) - k * static_cast<i32>(groups.interval >> 18);
    const i32 whole = (rough - static_cast<i32>(fraction >> 18) + (1 << 13)) >> 14;

    const i32 negative = -(pattern & chip_negative);
    const i32 row = (pattern ^ (negative & pulse.pattern_sign)) >> 1;
    const u32 phase = (fraction >> 8) * pulse.phases; // 8.24 fixed point
    const i32 later = (((phase & 0xFFFFFF) >> (23 - weight_bits)) + 1) >> 1;
    const i32 earlier = (1 << weight_bits) - later;
    const u32 low = (earlier ^ negative) - negative, high = (later ^ negative) - negative;
    return {pulse.centre + row * pulse.pattern_stride +
                static_cast<i32>(phase >> 24) * pulse.phase_stride + whole,
            (low & 0xFFFF) | high << 16};
}

} // namespace gnsslab

#endif
