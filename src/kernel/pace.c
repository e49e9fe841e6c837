#include "kernel/pace.h"

#include "base/numbers.h"
#include "base/wide.h"

/* Beyond every limit on ticks, and still safe to add to one. */
#define MOST_TICKS (UINT64_C(1) << 61)
#define MOST_OVERSHOOT (TKWI_HAS_LAPS - 1)

static uint64_t scale(uint64_t number, uint64_t times, uint64_t over) {
    return tkwi_multiply_divide(number, times, 0, over).quotient;
}

bool tkwi_is_slower(tkwi_pace pace, tkwi_pace than) {
    return scale(pace.speed, than.unit, pace.unit) < than.speed;
}

tkw_status tkwi_check_rate(tkw_rate rate) {
    if (rate.denominator == 0) {
        return TKW_INVALID;
    }
    return rate.denominator > TKW_MAX_RATE_DENOMINATOR ||
                   rate.numerator > TKW_MAX_RATE * rate.denominator
               ? TKW_RANGE
               : TKW_OK;
}

tkw_rate tkwi_lowest_terms(tkw_rate rate) {
    const uint32_t common = (uint32_t)tkwi_gcd(rate.numerator, rate.denominator);
    return (tkw_rate){rate.numerator / common, rate.denominator / common};
}

/* The product is exact in this unit, which is 0 if it would be too large. */
static uint64_t unit_for(tkwi_pace parent, tkw_rate rate) {
    const uint64_t common = tkwi_gcd(parent.speed, parent.unit);
    uint64_t one = parent.unit / common;
    uint64_t other = rate.denominator;
    one /= tkwi_gcd(one, rate.numerator);
    other /= tkwi_gcd(other, parent.speed / common);
    const uint64_t denominator = scale(one, other, 1);
    const uint64_t factor = denominator / tkwi_gcd(denominator, TKWI_PARTS);
    return factor <= TKW_MAX_RATE_DENOMINATOR ? factor * TKWI_PARTS : 0;
}

tkwi_pace tkwi_pace_times(tkwi_pace parent, tkw_rate rate) {
    if (rate.numerator == rate.denominator) {
        return parent;
    }
    const uint64_t unit = tkwi_max(unit_for(parent, tkwi_lowest_terms(rate)), TKWI_PARTS);
    /* In two steps, since the product has three factors: what the first leaves over goes on. */
    const tkwi_division in_unit = tkwi_multiply_divide(parent.speed, unit, 0, parent.unit);
    const uint64_t speed =
        tkwi_multiply_divide(in_unit.quotient, rate.numerator,
                             scale(in_unit.remainder, rate.numerator, parent.unit),
                             rate.denominator)
            .quotient;
    return speed / TKW_MAX_RATE >= unit ? (tkwi_pace){TKW_MAX_RATE * TKWI_PARTS, TKWI_PARTS}
                                        : (tkwi_pace){speed, unit};
}

static uint64_t size_of(int64_t number) {
    return number < 0 ? 0 - (uint64_t)number : (uint64_t)number;
}

tkwi_span tkwi_span_of(tkwi_pace pace, int64_t wheel_ticks, uint64_t overshoot) {
    const tkwi_division time = tkwi_multiply_divide(size_of(wheel_ticks), pace.speed, 0, pace.unit);
    const int64_t whole = (int64_t)tkwi_min(time.quotient, MOST_TICKS);
    const int64_t ticks = wheel_ticks < 0 ? -whole : whole + 1;
    overshoot += wheel_ticks < 0 ? time.remainder : pace.unit - time.remainder;
    return (tkwi_span){ticks - (int64_t)(overshoot / pace.unit), overshoot % pace.unit};
}

tkwi_span tkwi_span_convert(tkwi_span span, tkwi_pace from, tkwi_pace to) {
    span.overshoot = tkwi_min(scale(span.overshoot, to.unit, from.unit), MOST_OVERSHOOT);
    return span;
}

tkwi_span tkwi_span_cover(tkwi_pace pace, tkwi_span span, int64_t least) {
    const int64_t ticks = span.ticks - (int64_t)(span.overshoot / pace.unit);
    const uint64_t overshoot = span.overshoot % pace.unit;
    const tkwi_division time =
        ticks > 0 ? tkwi_multiply_divide((uint64_t)ticks - 1, pace.unit, pace.unit - overshoot,
                                         pace.speed)
                  : tkwi_multiply_divide(size_of(ticks), pace.unit, overshoot, pace.speed);
    const int64_t whole = (int64_t)tkwi_min(time.quotient, MOST_TICKS);
    tkwi_span cover = {ticks > 0 ? whole : -whole, time.remainder};
    if (ticks > 0 && time.remainder != 0) {
        cover = (tkwi_span){whole + 1, pace.speed - time.remainder};
    }
    if (cover.ticks < least) {
        const uint64_t more = (uint64_t)(least - cover.ticks);
        cover.overshoot = tkwi_min(
            tkwi_multiply_divide(more, pace.speed, cover.overshoot, 1).quotient, MOST_OVERSHOOT);
        cover.ticks = least;
    }
    return cover;
}

/* A lap is TKWI_LAP * speed parts. So the laps times the speed, which is what a wait keeps, are the
 * parts over TKWI_LAP. That fits, and the overshoot, being under the speed, can be added to it. */
tkwi_span tkwi_wait_for(tkwi_pace pace, tkwi_span span, int64_t least) {
    const tkwi_span cover = tkwi_span_cover(pace, span, least);
    if (cover.ticks <= (int64_t)TKWI_LAP) {
        return cover;
    }
    const uint64_t whole_ticks = (uint64_t)span.ticks - span.overshoot / pace.unit - 1;
    const uint64_t odd_parts = pace.unit - span.overshoot % pace.unit;
    const uint64_t most =
        tkwi_multiply_divide(whole_ticks, pace.unit, odd_parts - 1, TKWI_LAP).quotient;
    const uint64_t laps = tkwi_min(most, MOST_OVERSHOOT - pace.speed) / pace.speed * pace.speed;
    const tkwi_division in_laps = tkwi_multiply_divide(laps, TKWI_LAP, 0, pace.unit);
    span.ticks -= (int64_t)in_laps.quotient;
    span.overshoot += in_laps.remainder;
    const tkwi_span first = tkwi_span_cover(pace, span, least);
    return (tkwi_span){(int64_t)tkwi_min((uint64_t)first.ticks, TKWI_LAP),
                       TKWI_HAS_LAPS | (laps + first.overshoot)};
}

tkwi_span tkwi_span_of_wait(tkwi_pace pace, tkwi_span wait) {
    if ((wait.overshoot & TKWI_HAS_LAPS) == 0) {
        return tkwi_span_of(pace, wait.ticks, wait.overshoot);
    }
    const uint64_t kept = wait.overshoot & ~TKWI_HAS_LAPS;
    const uint64_t overshoot = kept % pace.speed;
    const tkwi_division in_laps = tkwi_multiply_divide(kept - overshoot, TKWI_LAP, 0, pace.unit);
    tkwi_span span = tkwi_span_of(pace, wait.ticks, overshoot + pace.unit - in_laps.remainder);
    span.ticks += (int64_t)in_laps.quotient + 1;
    return span;
}
