/* A property's turns in a walk: it asks its curve, reads its value and writes it. */
#include "action/store.h"

#include <string.h>

static property_value load_value(const property_detail *property) {
    property_value value = {.floats = {0}};
    if (property->path.type == VALUE_FLOATS) {
        for (uint32_t i = 0; i < property->path.components; i++) {
            value.floats[i] = ((const float *)property->target)[i];
        }
    } else if (property->path.type == TKW_NUMBER_DOUBLE) {
        value.number.real = *(const double *)property->target;
    } else if (property->path.type == TKW_NUMBER_INT32) {
        value.number.integer = *(const int32_t *)property->target;
    } else {
        value.number.integer = *(const int64_t *)property->target;
    }
    return value;
}

static void store_value(const property_detail *property, const property_value *value) {
    if (property->path.type == VALUE_FLOATS) {
        for (uint32_t i = 0; i < property->path.components; i++) {
            ((float *)property->target)[i] = value->floats[i];
        }
    } else if (property->path.type == TKW_NUMBER_DOUBLE) {
        *(double *)property->target = value->number.real;
    } else if (property->path.type == TKW_NUMBER_INT32) {
        *(int32_t *)property->target = (int32_t)value->number.integer;
    } else {
        *(int64_t *)property->target = value->number.integer;
    }
}

static void read_value(action_run *run, property_detail *property) {
    property_value value = {.floats = {0}};
    if (!property_has_accessors(property)) {
        value = load_value(property);
    } else {
        if (property->path.type == VALUE_FLOATS) {
            property->get(property->arg, value.floats);
        } else {
            value.number = property->get_number(property->arg);
        }
        run_after_callback(run);
    }
    tkwi_value_note(&property->path, &value);
}

static void write_value(action_run *run, const property_detail *property, property_value value) {
    if (!property_has_accessors(property)) {
        store_value(property, &value);
        return;
    }
    if (property->path.type == VALUE_FLOATS) {
        property->set(property->arg, value.floats);
    } else {
        property->set_number(property->arg, value.number);
    }
    run_after_callback(run);
}

static void begin_property(action_run *run, action_step *step, property_detail *property) {
    step->phase = PHASE_RUNNING;
    step->wake = property->ticks != 0 ? property->began + 1 : run->now;
    if (!property->path.is_relative) {
        read_value(run, property);
        return;
    }
    memset(&property->path.from, 0, sizeof property->path.from);
    property->path.floats_made = 0;
}

bool tkwi_action_property_turn(action_run *run, action_step *step) {
    property_detail *const property = &detail_at(run->actions, step->detail)->property;
    value_path *const path = &property->path;
    if (step->phase != PHASE_RUNNING) {
        begin_property(run, step, property);
        return false;
    }
    const tkw_ticks elapsed = run->now - property->began;
    const bool is_last = elapsed >= property->ticks;
    if (step->write_stage == WRITE_NOT_BEGUN && !is_last) {
        if (run->actions->horizon > run->now) {
            step->wake = tkwi_min(run->actions->horizon, property->began + property->ticks);
            return false;
        }
        if (property->curve != NULL) {
            step->write_stage = WRITE_HAS_CURVE;
            step->curve_answer =
                property->curve(property->arg, tkwi_value_fraction(elapsed, property->ticks));
            run_after_callback(run);
            return false;
        }
    }
    if (path->is_relative && step->write_stage != WRITE_HAS_READ) {
        read_value(run, property);
        if (property_has_accessors(property)) {
            step->write_stage = WRITE_HAS_READ;
            return false;
        }
    }
    step->write_stage = WRITE_NOT_BEGUN;
    if (is_last) {
        write_value(run, property, tkwi_value_at_end(path, step->skipped_rounds));
        step->skipped_rounds = 0;
        return true;
    }
    const double progress = property->curve != NULL
                                ? (double)step->curve_answer
                                : tkwi_value_progress(path, elapsed, property->ticks);
    write_value(run, property, tkwi_value_at(path, progress));
    step->wake = run->now + 1;
    return false;
}

void tkwi_action_write_ease(property_detail *property, tkw_ticks elapsed) {
    value_path *const path = &property->path;
    if (path->is_relative) {
        const property_value read = load_value(property);
        tkwi_value_note(path, &read);
    }
    const property_value value =
        tkwi_value_at(path, tkwi_value_progress(path, elapsed, property->ticks));
    store_value(property, &value);
}
