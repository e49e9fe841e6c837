#include "titles.h"

#include "known.h"

inspect_value inspect_path(const inspect_model *model, int side) {
    return inspect_quoted(inspect_text(model->inputs[side].path));
}

inspect_value inspect_content(const inspect_model *model, int side) {
    static const char *const words[] = {[TKWI_WHEEL_SAVE] = "wheel",
                                        [TKWI_SCOPE_EXPORT] = "scope",
                                        [TKWI_LOOP_SAVE] = "loop",
                                        [TKWI_OBJECT_EXPORT] = "object"};
    const uint64_t content = (uint64_t)model->inputs[side].file.content;
    return inspect_word(content < sizeof words / sizeof *words ? words[content] : NULL);
}

void inspect_print_file(inspect_output *out, const inspect_model *model, int side) {
    const inspect_input *const input = &model->inputs[side];
    const char *const content = tkwi_content_text((uint64_t)input->file.content);
    const uint64_t now = inspect_now(model, side, 0);
    inspect_print(out, inspect_path(model, side));
    inspect_put(out, ": ");
    inspect_put(out, content);
    if (now != INSPECT_NO_TICK) {
        const bool is_loop = input->file.content == TKWI_LOOP_SAVE;
        inspect_put_between(out, is_loop ? " at step " : " at tick ", now, "");
    }
    inspect_put_between(out, ", ", input->save_size, " bytes");
    if (input->size != input->save_size) {
        inspect_put_between(out, " (and ", input->size - input->save_size, " of the game's own)");
    }
    inspect_put(out, "\n");
}

void inspect_print_file_members(inspect_output *out, const inspect_model *model, int side) {
    inspect_member(out, "", "file", inspect_path(model, side));
    inspect_member(out, ", ", "holds", inspect_content(model, side));
    inspect_member(out, ", ", "tick", inspect_tick(inspect_now(model, side, 0)));
    inspect_member(out, ", ", "bytes", inspect_number(model->inputs[side].save_size));
}

static inspect_value layer_of(const inspect_place *place) {
    const char *const name = inspect_layer_name(place->kind);
    return name != NULL || place->kind == TKWI_PART_WHEEL ? inspect_word(name)
                                                          : inspect_number(place->kind);
}

static tkwi_text section_of(const inspect_model *model, const inspect_table *table) {
    const bool has_objects = inspect_is_of_loop(model) && inspect_table_is(table, "scopes") &&
                             table->place.kernel == INSPECT_LOOPS_KERNEL;
    return has_objects ? inspect_text("objects") : table->place.name;
}

/* As "timers", or "steps of action store 7 on the frames wheel". */
void inspect_print_table(inspect_output *out, const inspect_model *model,
                         const inspect_table *table) {
    const inspect_place *const place = &table->place;
    inspect_print_heading(out, section_of(model, table));
    if (place->kind != TKWI_PART_WHEEL && place->kind != TKWI_PART_LOOP) {
        inspect_put(out, inspect_layer_name(place->kind) != NULL ? " of " : " of layer ");
        inspect_print(out, layer_of(place));
        if (place->id != 0 || place->rank != 0) {
            inspect_put_between(out, " ", place->id, "");
        }
        if (place->rank != 0) {
            inspect_put_between(out, ".", place->rank, "");
        }
    }
    const char *const clock = inspect_clock_name(model, place->kernel);
    if (clock != NULL) {
        const bool is_the_wheel = inspect_table_is(table, "wheel");
        inspect_put(out, is_the_wheel ? " of " : " on the ");
        inspect_put(out, clock);
        inspect_put(out, is_the_wheel ? "" : " wheel");
    }
}

void inspect_print_table_members(inspect_output *out, const inspect_model *model,
                                 const inspect_table *table) {
    const inspect_place *const place = &table->place;
    const char *const clock = inspect_clock_name(model, place->kernel);
    inspect_member(out, "", "section", inspect_quoted(section_of(model, table)));
    if (place->kind != TKWI_PART_WHEEL) {
        inspect_member(out, ", ", "layer", layer_of(place));
        inspect_member(out, ", ", "id", (inspect_value){.kind = INSPECT_ID, .number = place->id});
        inspect_member(out, ", ", "rank", inspect_number(place->rank));
    }
    if (clock != NULL) {
        inspect_member(out, ", ", "wheel", inspect_word(clock));
    }
}
