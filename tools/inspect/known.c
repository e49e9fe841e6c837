#include "known.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

typedef struct {
    tkwi_part_kind kind;
    const char *name;
} section;

static const section single_rows[] = {
    {TKWI_PART_WHEEL, "wheel"}, {TKWI_PART_LOOP, "clocks"}, {TKWI_PART_REALTIME, "clock"}};

static const section own_orders[] = {{TKWI_PART_WHEEL, "timers"},
                                     {TKWI_PART_LOOP, "tickables"},
                                     {TKWI_PART_LENSES, "lenses"},
                                     {TKWI_PART_LENSES, "reports"}};

static const struct {
    section extra;
    const char *of_kernel;
} extensions[] = {{{TKWI_PART_LOOP, "timer_times"}, "timers"},
                  {{TKWI_PART_LOOP, "objects"}, "scopes"}};

typedef enum {
    TO_SIBLING, /* a section of the same part */
    TO_OWNER,   /* likewise */
    TO_KERNEL
} link_kind;

static const struct {
    section from;
    const char *field;
    const char *to;
    link_kind kind;
    uint32_t kernels_on;
} links[] = {
    {{TKWI_PART_WHEEL, "scopes"}, "game_time_scope", "scopes", TO_KERNEL, 1},
    {{TKWI_PART_WHEEL, "scopes"}, "real_time_scope", "scopes", TO_KERNEL, 2},
    {{TKWI_PART_WHEEL, "scopes"}, "steps_scope", "scopes", TO_KERNEL, 3},
    {{TKWI_PART_WHEEL, "scopes"}, "frames_scope", "scopes", TO_KERNEL, 4},
    {{TKWI_PART_LOOP, "dependencies"}, "before", "tickables", TO_OWNER, 0},
    {{TKWI_PART_LOOP, "dependencies"}, "after", "tickables", TO_OWNER, 0},
    {{TKWI_PART_ACTIONS, "actions"}, "notice", "notices", TO_KERNEL, 0},
    {{TKWI_PART_ACTIONS, "steps"}, "action", "actions", TO_OWNER, 0},
    {{TKWI_PART_ACTIONS, "steps"}, "parent", "steps", TO_OWNER, 0},
    {{TKWI_PART_ACTIONS, "routines"}, "step", "steps", TO_OWNER, 0},
    {{TKWI_PART_ACTIONS, "routines"}, "awaits", "actions", TO_SIBLING, 0},
    {{TKWI_PART_ACTIONS, "properties"}, "step", "steps", TO_OWNER, 0},
    {{TKWI_PART_LENSES, "callbacks"}, "lens", "lenses", TO_OWNER, 0},
    {{TKWI_PART_LENSES, "reports"}, "lens", "lenses", TO_OWNER, 0},
    {{TKWI_PART_LENSES, "notice"}, "notice", "notices", TO_KERNEL, 0},
};

static const char *const clocks[] = {"game time", "real time", "steps", "frames", NULL};
static const char *const ends[] = {"no", "done", "cancelled", "scope closed", "destroyed", NULL};
static const char *const flags[] = {"none", "once per advance", "notify end",
                                    "once per advance+notify end", NULL};
static const char *const scope_ends[] = {"no", "waits for on_end", "closing", NULL};
static const char *const kinds[] = {"delay",    "call",   "routine", "property", "sequence",
                                    "parallel", "repeat", "forever", NULL};
static const char *const progresses[] = {"not reached", "reached", "begun", "running", NULL};
static const char *const types[] = {"double", "int32", "int64", "floats", NULL};
static const char *const easings[] = {
    "linear",        "in quad",    "out quad",    "in out quad",    "in cubic",  "out cubic",
    "in out cubic",  "in quart",   "out quart",   "in out quart",   "in quint",  "out quint",
    "in out quint",  "in sine",    "out sine",    "in out sine",    "in expo",   "out expo",
    "in out expo",   "in circ",    "out circ",    "in out circ",    "in back",   "out back",
    "in out back",   "in elastic", "out elastic", "in out elastic", "in bounce", "out bounce",
    "in out bounce", NULL};
static const char *const lens_stages[] = {"none", "held", "arriving", "over", NULL};
static const char *const lens_ends[] = {"no",        "finished", "expired", "scope closed",
                                        "destroyed", "dropped",  NULL};
static const char *const setters[] = {"none", "action", "lens", NULL};

static const struct {
    section in;
    const char *field;
    const char *const *words;
} enumerations[] = {{{TKWI_PART_WHEEL, "timers"}, "clock", clocks},
                    {{TKWI_PART_WHEEL, "timers"}, "ended", ends},
                    {{TKWI_PART_WHEEL, "timers"}, "layer", setters},
                    {{TKWI_PART_WHEEL, "timers"}, "flags", flags},
                    {{TKWI_PART_WHEEL, "scopes"}, "ended", scope_ends},
                    {{TKWI_PART_ACTIONS, "steps"}, "kind", kinds},
                    {{TKWI_PART_ACTIONS, "steps"}, "progress", progresses},
                    {{TKWI_PART_ACTIONS, "routines"}, "awaited", ends},
                    {{TKWI_PART_ACTIONS, "properties"}, "type", types},
                    {{TKWI_PART_ACTIONS, "properties"}, "easing", easings},
                    {{TKWI_PART_LENSES, "lenses"}, "stage", lens_stages},
                    {{TKWI_PART_LENSES, "lenses"}, "ended", lens_ends}};

static bool is_at(const inspect_place *place, section known) {
    return place->kind == (uint64_t)known.kind && tkwi_text_is(place->name, known.name);
}

static bool is_among(const inspect_place *place, const section *sections, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (is_at(place, sections[i])) {
            return true;
        }
    }
    return false;
}

inspect_place inspect_known_place(inspect_place place) {
    for (size_t i = 0; i < COUNT_OF(extensions); i++) {
        if (is_at(&place, extensions[i].extra)) {
            return (inspect_place){.kernel = place.kernel,
                                   .kind = TKWI_PART_WHEEL,
                                   .name = inspect_text(extensions[i].of_kernel)};
        }
    }
    return place;
}

bool inspect_has_one_row(const inspect_place *place) {
    return is_among(place, single_rows, COUNT_OF(single_rows));
}

bool inspect_has_own_order(const inspect_place *place) {
    return is_among(place, own_orders, COUNT_OF(own_orders));
}

void inspect_explain_field(const inspect_model *model, inspect_field *field) {
    const inspect_place *const place = &field->table->place;
    field->is_link = field->type == TKWI_FIELD_TIMER || field->type == TKWI_FIELD_SCOPE;
    if (field->type == TKWI_FIELD_TIMER) {
        field->target = inspect_kernel_table(model, place->kernel, "timers");
        field->is_to_owner = true;
    } else if (field->type == TKWI_FIELD_SCOPE) {
        field->target = inspect_kernel_table(model, place->kernel, "scopes");
    }
    if (field->type != TKWI_FIELD_NUMBER) {
        return;
    }
    for (size_t i = 0; i < COUNT_OF(links); i++) {
        if (is_at(place, links[i].from) && tkwi_text_is(field->name, links[i].field)) {
            inspect_place sibling = *place;
            sibling.name = inspect_text(links[i].to);
            field->target =
                links[i].kind == TO_KERNEL
                    ? inspect_kernel_table(model, place->kernel + links[i].kernels_on, links[i].to)
                    : inspect_find_table(model, &sibling);
            field->is_link = true;
            field->is_to_owner = links[i].kind == TO_OWNER;
        }
    }
    for (size_t i = 0; i < COUNT_OF(enumerations); i++) {
        if (is_at(place, enumerations[i].in) && tkwi_text_is(field->name, enumerations[i].field)) {
            field->words = enumerations[i].words;
        }
    }
    if (inspect_table_is(field->table, "scopes") &&
        (tkwi_text_is(field->name, "numerator") || tkwi_text_is(field->name, "denominator"))) {
        field->denominator = inspect_find_field(field->table, "denominator");
    }
    field->is_plus_one = is_at(place, (section){TKWI_PART_ACTIONS, "routines"}) &&
                         tkwi_text_is(field->name, "label");
}

const char *inspect_layer_name(uint64_t kind) {
    static const char *const names[] = {[TKWI_PART_LOOP] = "loop",
                                        [TKWI_PART_ACTIONS] = "action store",
                                        [TKWI_PART_LENSES] = "lens set",
                                        [TKWI_PART_REALTIME] = "real time"};
    return kind < COUNT_OF(names) ? names[kind] : NULL;
}

const char *inspect_clock_name(const inspect_model *model, uint64_t kernel) {
    return inspect_is_of_loop(model) && kernel != INSPECT_LOOPS_KERNEL &&
                   kernel < INSPECT_LOOP_KERNELS
               ? clocks[kernel - 1]
               : NULL;
}
