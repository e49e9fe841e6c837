/* Files that every release must load, and forged ones that none may trip over. */
#include <stdio.h>
#include <stdlib.h>

#include "action/stage.h"
#include "state/format.h"
#include "support/harness.h"

/* Never write these again: they stand for players' saves. */
#define SAVE_PATH "tests/action/saved/play.tkw"
#define EXPORT_PATH "tests/action/saved/unit.tkw"
#define SAVE_HASH UINT64_C(0x59aaad70d53a447a)
#define EXPORT_HASH UINT64_C(0xcd1de99bb3cfaf76)
#define FUTURE_CHECKSUM UINT64_C(0x4b023623237c06d9)

static stage_file *read_saved(const char *path) {
    stage_file *file = harness_calloc(1, sizeof *file);
    FILE *stream = fopen(path, "rb");
    assert_non_null(stream);
    file->size = fread(file->bytes, 1, sizeof file->bytes, stream);
    assert_int_equal(fclose(stream), 0);
    return file;
}

static void the_saved_play_loads_and_goes_on_as_the_unbroken_one(void **state) {
    (void)state;
    action_stage *unbroken = stage_create();
    action_stage *loaded = stage_create();
    stage_file *file = read_saved(SAVE_PATH);
    stage_begin_play(unbroken);
    assert_ok(tkw_load(loaded->wheel, loaded->names, file->bytes, file->size, NULL));
    assert_int_equal(stage_hash(unbroken), SAVE_HASH);
    assert_int_equal(stage_hash(loaded), SAVE_HASH);

    /* The game's handles were not kept beside the file, so neither play uses any. */
    unbroken->world.draft = unbroken->world.part = (tkw_action){0};
    loaded->world = unbroken->world;
    assert_int_equal(stage_play_on(unbroken, 99), FUTURE_CHECKSUM);
    assert_int_equal(stage_play_on(loaded, 99), FUTURE_CHECKSUM);
    free(file);
    stage_destroy(loaded);
    stage_destroy(unbroken);
}

static void the_exported_unit_is_imported_with_its_hash(void **state) {
    (void)state;
    action_stage *stage = stage_create();
    stage_file *file = read_saved(EXPORT_PATH);
    assert_ok(tkw_scope_import(stage->wheel, stage->names, file->bytes, file->size, NULL, NULL));
    assert_int_equal(stage_hash(stage), EXPORT_HASH);
    assert_ok(tkw_advance(stage->wheel, 200));
    assert_int_equal(stage->world.gold, 3000);
    free(file);
    stage_destroy(stage);
}

/* Most of a file is its fields' names, so most changes are refused at once. */
static void forge(stage_file *file, uint64_t *seed) {
    const uint32_t end = (uint32_t)file->size - TKWI_CHECKSUM_SIZE;
    for (uint32_t changes = 1 + harness_random(seed, 4); changes != 0; changes--) {
        uint32_t at = 0;
        do {
            at = TKWI_HEADER_SIZE + harness_random(seed, end - TKWI_HEADER_SIZE);
        } while (file->bytes[at] >= '_' && file->bytes[at] <= 'z' && harness_random(seed, 16) != 0);
        const uint32_t values[] = {harness_random(seed, 4),   harness_random(seed, 8),
                                   harness_random(seed, 256), file->bytes[at] + 1u,
                                   file->bytes[at] - 1u,      file->bytes[at - 1]};
        file->bytes[at] = (unsigned char)values[harness_random(seed, COUNT_OF(values))];
    }
    tkwi_store_8(file->bytes + end, tkwi_checksum_of(file->bytes, end));
}

/* Whatever has loaded is played, appended to, saved again and finished. */
static void use_forged(action_stage *stage, const stage_world *world, uint64_t *seed) {
    tkw_actions *a = stage->actions;
    const tkw_action handles[] = {world->watched, world->draft,  world->held,
                                  world->part,    world->passed, world->finished};
    for (uint32_t round = 0; round < 12; round++) {
        const tkw_action action = handles[harness_random(seed, COUNT_OF(handles))];
        const uint32_t choice = harness_random(seed, 8);
        if (choice == 0) {
            tkw_action_finish(a, action);
        } else if (choice == 1) {
            tkw_action_start(a, action, NULL);
        } else if (choice < 4) {
            tkw_action_append(a, action, stage_call(stage, 1));
        } else if (choice < 6) {
            stage_resume_all(stage);
        }
        tkw_advance(stage->wheel, harness_random(seed, 9));
    }
    uint64_t hash = 0;
    (void)tkw_hash(stage->wheel, stage->names, &hash, NULL);
}

static void no_forged_file_trips_the_loader_or_a_later_tick(void **state) {
    (void)state;
    const char *const asked = getenv("FORGERIES");
    const uint32_t count = asked != NULL ? (uint32_t)strtoul(asked, NULL, 10) : 1500;
    action_stage *source = stage_create();
    action_stage *stage = stage_create();
    stage_begin_play(source);
    stage_file *files[] = {stage_save(source), read_saved(EXPORT_PATH), NULL};
    const stage_world world = source->world;
    stage_play_on(source, 5);
    files[2] = stage_save(source);
    uint32_t loaded = 0;
    uint64_t seed = count;
    for (uint32_t i = 0; i < count; i++) {
        stage_file forged = *files[i % 4 % 3];
        forge(&forged, &seed);
        stage->world = world;
        const tkw_status status =
            i % 4 == 1 ? tkw_scope_import(stage->wheel, stage->names, forged.bytes, forged.size,
                                          NULL, NULL)
                       : tkw_load(stage->wheel, stage->names, forged.bytes, forged.size, NULL);
        if (status == TKW_OK) {
            use_forged(stage, &world, &seed);
            loaded++;
        }
    }
    print_message("%u of %u forged files were loaded\n", loaded, count);
    assert_in_range(loaded, count / 50, count / 2);
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        free(files[i]);
    }
    stage_destroy(stage);
    stage_destroy(source);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_saved_play_loads_and_goes_on_as_the_unbroken_one),
        cmocka_unit_test(the_exported_unit_is_imported_with_its_hash),
        cmocka_unit_test(no_forged_file_trips_the_loader_or_a_later_tick),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
