/* What the model's properties write, and which rounds a repeat skips. */
#include "action_model/action_model.h"

#define EACH_CHILD(step) for (naive_step *child = (step)->first; child != NULL; child = child->next)

static double read_value(const action_recipe *recipe) {
    float value = 0;
    if (recipe->integer != NULL) {
        return *recipe->integer;
    }
    if (recipe->property.values != NULL) {
        return *recipe->property.values;
    }
    recipe->property.get(recipe->property.arg, &value);
    return value;
}

static void write_value(const action_recipe *recipe, double exact) {
    const float value = (float)exact;
    if (recipe->integer != NULL) {
        *recipe->integer = (int32_t)exact;
    } else if (recipe->property.values != NULL) {
        *recipe->property.values = value;
    } else {
        recipe->property.set(recipe->property.arg, &value);
    }
}

static double value_at(const naive_step *step, double progress) {
    const action_recipe *recipe = &step->recipe;
    const double way = (recipe->property.to[0] - (recipe->is_relative ? 0 : step->from)) * progress;
    if (recipe->integer != NULL) {
        return step->from + (double)(int64_t)(way < 0 ? way - 0.5 : way + 0.5);
    }
    return (float)(step->from + way);
}

/* The driver gives integers only the linear curve, or its own. */
static double progress_of(const naive_step *step, tkw_ticks elapsed) {
    const tkw_property_spec *property = &step->recipe.property;
    const double t = (double)elapsed / (double)property->ticks;
    if (property->curve != NULL) {
        return property->curve(property->arg, (float)t);
    }
    return step->recipe.integer != NULL ? t : tkw_easing_at(property->easing, (float)t);
}

/* It makes at most one call. Here `rounds` tells whether it has begun. */
bool action_model_poll_property(const naive_step *tree, naive_step *step) {
    const action_recipe *recipe = &step->recipe;
    const tkw_ticks end = step->began + recipe->property.ticks;
    const bool is_last = tree->now >= end;
    if (step->rounds++ == 0) {
        step->wake = recipe->property.ticks != 0 ? step->began + 1 : tree->now;
        step->from = recipe->is_relative ? 0 : read_value(recipe);
        step->progress_made = 0;
    } else if (!step->has_progress && !is_last && tree->horizon > tree->now) {
        step->wake = tree->horizon < end ? tree->horizon : end;
    } else if (!step->has_progress) {
        step->has_progress = true;
        step->progress = is_last ? 1 : progress_of(step, tree->now - step->began);
    } else if (recipe->is_relative && !step->has_read) {
        step->has_read = true;
        const double written = value_at(step, step->progress_made);
        step->from += read_value(recipe) - written;
        step->from = recipe->integer != NULL ? step->from : (float)step->from;
    } else {
        step->has_progress = step->has_read = false;
        step->wake = is_last ? step->wake : tree->now + 1;
        step->progress_made = step->progress + (is_last ? (double)step->skipped_rounds : 0);
        step->skipped_rounds = is_last ? 0 : step->skipped_rounds;
        write_value(recipe, is_last && !recipe->is_relative ? recipe->property.to[0]
                                                            : value_at(step, step->progress_made));
        return is_last;
    }
    return false;
}

/* TKW_NEVER if it has more than properties and delays. */
static tkw_ticks length_of(const naive_step *step) {
    const action_kind kind = step->recipe.kind;
    if (kind == KIND_CALL || kind == KIND_ROUTINE || kind == KIND_FOREVER) {
        return TKW_NEVER;
    }
    tkw_ticks length = kind <= KIND_PROPERTY ? step->recipe.amount : 0;
    EACH_CHILD(step) {
        const tkw_ticks own = length_of(child);
        if (own == TKW_NEVER) {
            return TKW_NEVER;
        }
        length = kind == KIND_PARALLEL ? (own > length ? own : length) : length + own;
    }
    return kind == KIND_REPEAT ? length * step->recipe.amount : length;
}

static void note_skipped_rounds(naive_step *step, uint64_t rounds) {
    step->skipped_rounds += rounds;
    EACH_CHILD(step) {
        note_skipped_rounds(child, step->recipe.kind == KIND_REPEAT ? rounds * step->recipe.amount
                                                                    : rounds);
    }
}

/* All but the last two of the whole rounds before the horizon. */
tkw_ticks action_model_skip_rounds(const naive_step *tree, naive_step *body,
                                   tkw_ticks rounds_left) {
    const tkw_ticks length = length_of(body);
    const tkw_ticks fitting = length != 0 ? (tree->horizon - tree->now) / length : 0;
    const tkw_ticks whole = fitting < rounds_left ? fitting : rounds_left;
    if (whole <= 2) {
        return 0;
    }
    note_skipped_rounds(body, whole - 2);
    body->wake = tree->now + (whole - 2) * length;
    return whole - 2;
}
