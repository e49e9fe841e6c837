/* The model's answers, and who has which step. */
#include "action_model/action_model.h"

#include "support/harness.h"

static tkw_action failure(tkw_status reason) {
    return (tkw_action){(uint64_t)reason << 32};
}

static tkw_status why_missing(tkw_action action) {
    return action.id >> 32 != 0 ? (tkw_status)(action.id >> 32) : TKW_GONE;
}

static naive_step *find(action_model *model, tkw_action action) {
    const bool exists = action.id != 0 && action.id <= model->step_count;
    return exists && !model->steps[action.id].is_freed ? &model->steps[action.id] : NULL;
}

static bool is_draft(const naive_step *step) {
    return step != NULL && step->parent == NULL && step->timer == NULL;
}

static tkw_status check_draft(action_model *model, tkw_action action) {
    const naive_step *step = find(model, action);
    return step == NULL ? why_missing(action) : is_draft(step) ? TKW_OK : TKW_INVALID;
}

naive_step *action_model_root(naive_step *step) {
    return step->parent != NULL ? action_model_root(step->parent) : step;
}

void action_model_free(naive_step *step) {
    step->model->live_steps -= step->is_freed ? 0 : 1;
    step->is_freed = true;
    step->watched = NULL;
    for (naive_step *child = step->first; child != NULL; child = child->next) {
        action_model_free(child);
    }
}

void action_model_discard(action_model *model, tkw_action action) {
    if (is_draft(find(model, action))) {
        action_model_free(find(model, action));
    }
}

static tkw_status adopt(naive_step *parent, tkw_action action) {
    const tkw_status status = check_draft(parent->model, action);
    if (status == TKW_OK) {
        naive_step **link = &parent->first;
        while (*link != NULL) {
            link = &(*link)->next;
        }
        *link = find(parent->model, action);
        (*link)->parent = parent;
    }
    return status;
}

static tkw_status check_recipe(const action_model *model, const action_recipe *recipe) {
    if ((recipe->kind == KIND_CALL && recipe->call == NULL) ||
        (recipe->kind == KIND_ROUTINE && recipe->routine == NULL) ||
        (recipe->kind == KIND_PROPERTY && recipe->property.reserved[0] != 0)) {
        return TKW_INVALID;
    }
    if (recipe->amount > TKW_MAX_DELAY) {
        return TKW_RANGE;
    }
    return model->live_steps == model->config.max_steps ? TKW_FULL : TKW_OK;
}

tkw_action action_model_build(action_model *model, const action_recipe *recipe) {
    tkw_status status = check_recipe(model, recipe);
    naive_step *step = NULL;
    if (status == TKW_OK) {
        harness_require(model->step_count < ACTION_MODEL_MAX_STEPS, "room for a step");
        step = &model->steps[++model->step_count];
        *step = (naive_step){.model = model, .recipe = *recipe};
        model->live_steps++;
    }
    for (uint32_t i = 0; i < recipe->child_count; i++) {
        if (status == TKW_OK) {
            status = adopt(step, recipe->children[i]);
        } else {
            action_model_discard(model, recipe->children[i]);
        }
    }
    if (status != TKW_OK && step != NULL) {
        action_model_free(step);
    }
    return status == TKW_OK ? (tkw_action){model->step_count} : failure(status);
}

tkw_status action_model_start(action_model *model, tkw_action action, const tkw_action_spec *spec) {
    tkw_status status = check_draft(model, action);
    if (status != TKW_OK) {
        return status;
    }
    naive_step *tree = find(model, action);
    tree->spec = *spec;
    tree->planned = action_model_begin_head(tree, 0);
    tree->has_timer_moved = tree->planned == 0;
    const tkw_spec timer = {.fn = action_model_on_timer,
                            .arg = tree,
                            .delay = tree->planned,
                            .group = spec->group,
                            .scope = spec->scope};
    if (spec->reserved[0] != 0) {
        status = TKW_INVALID;
    } else if (model->live_trees == model->config.max_actions) {
        status = TKW_FULL;
    } else {
        status = naive_set(model->wheel, &timer, &tree->timer);
    }
    if (status == TKW_OK) {
        tree->timer->before_finish = action_model_before_finish;
        model->live_trees++;
    } else {
        action_model_free(tree);
    }
    return status;
}

tkw_status action_model_change(action_model *model, naive_verb verb, tkw_action action) {
    naive_step *step = find(model, action);
    if (step == NULL) {
        return TKW_GONE;
    }
    if (verb == NAIVE_CANCEL && is_draft(step)) {
        action_model_free(step);
        return TKW_OK;
    }
    return step->timer != NULL ? naive_change(model->wheel, verb, step->timer) : TKW_INVALID;
}

bool action_model_alive(action_model *model, tkw_action action) {
    const naive_step *step = find(model, action);
    return step != NULL && (step->timer == NULL || step->timer->ended == TKW_END_NONE);
}

static tkw_status check_group(naive_step *group) {
    const naive_timer *timer = action_model_root(group)->timer;
    if (group->recipe.kind != KIND_SEQUENCE && group->recipe.kind != KIND_PARALLEL) {
        return TKW_INVALID;
    }
    if (timer == NULL) {
        return TKW_OK;
    }
    return timer->ended != TKW_END_NONE ? TKW_GONE : timer->place == 0 ? TKW_BUSY : TKW_OK;
}

static bool starts_new_steps_at_once(const naive_step *group) {
    for (const naive_step *child = group->first; child != NULL; child = child->next) {
        if (!child->is_done && group->recipe.kind == KIND_SEQUENCE) {
            return false;
        }
    }
    return group->has_begun;
}

tkw_status action_model_append(action_model *model, tkw_action parent, tkw_action step) {
    naive_step *group = find(model, parent);
    if (group == NULL || (model->wheel->by_worker && !is_draft(group))) {
        action_model_discard(model, step);
        return group == NULL ? why_missing(parent) : TKW_NOT_OWNER;
    }
    naive_step *tree = action_model_root(group);
    if (tree == find(model, step)) {
        return TKW_INVALID;
    }
    tkw_status status = check_group(group);
    if (status != TKW_OK) {
        action_model_discard(model, step);
        return status;
    }
    const bool starts = starts_new_steps_at_once(group);
    status = adopt(group, step);
    if (status == TKW_OK && starts) {
        group->is_at_head = false;
        tree->is_finished = false;
        const tkw_ticks now = action_model_present(tree);
        action_model_wake_by(tree, action_model_begin_head(find(model, step), now));
    }
    return status;
}

/* Whether `tree` cannot end before `other` has, unless it is cut short. */
static bool waits_for(naive_step *tree, const naive_step *other) {
    action_model *model = tree->model;
    if (tree->timer->ended != TKW_END_NONE) {
        return false;
    }
    for (naive_step *step = model->steps; step <= model->steps + model->step_count; step++) {
        if (step->watched != NULL && action_model_root(step) == tree &&
            waits_for(step->watched, other)) {
            return true;
        }
    }
    return tree == other;
}

static void count_calls_in(naive_step *step, naive_step *counter) {
    step->counts_in = counter;
    for (naive_step *child = step->first; child != NULL; child = child->next) {
        count_calls_in(child, counter);
    }
}

tkw_status action_model_await(naive_step *routine, tkw_action action) {
    naive_step *other = find(routine->model, action);
    const naive_step *own_tree = action_model_root(routine);
    if (other == NULL || other->timer == NULL || other == own_tree) {
        const tkw_status status = adopt(routine, action);
        if (status == TKW_OK && own_tree->is_skipping) {
            count_calls_in(other, routine->counts_in != NULL ? routine->counts_in : routine);
        }
        return status;
    }
    if (other->timer->ended != TKW_END_NONE) {
        return TKW_GONE;
    }
    if (waits_for(other, own_tree)) {
        return TKW_INVALID;
    }
    if (own_tree->is_skipping) {
        return TKW_BUSY;
    }
    routine->watched = other;
    routine->wake = TKW_NEVER;
    return TKW_OK;
}
