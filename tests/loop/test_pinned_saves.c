/* A save and an export that every later release must load, on every platform, with these hashes and
 * this future. No number or file here may change. */
#include <stdio.h>
#include <stdlib.h>

#include "loop/sample_game.h"
#include "support/testing.h"

#define SAVED_HASH UINT64_C(0xf74d0ba881d7be3f)
#define CHECKSUM_OF_200_FRAMES UINT64_C(0x7a6f434d822deebd)
#define HASH_AFTER_200_FRAMES UINT64_C(0x4867f5ec4e088cda)
#define IMPORTED_HASH UINT64_C(0xaa04de0566c6b0ab)
#define CHECKSUM_AFTER_IMPORT UINT64_C(0xba86a29e5e89a74d)

static saved read_sample(const char *path) {
    saved file = {0};
    FILE *const stream = fopen(path, "rb");
    assert_non_null(stream);
    unsigned char bytes[512];
    for (size_t size = sizeof bytes; size == sizeof bytes;) {
        size = fread(bytes, 1, sizeof bytes, stream);
        (void)saved_append(&file, bytes, size);
    }
    assert_int_equal(fclose(stream), 0);
    return file;
}

static void check_the_future(sample_game *game) {
    assert_int_equal(sample_hash(game), SAVED_HASH);
    game->world = (sample_world){0};
    sample_play(game, 200);
    assert_int_equal(game->world.checksum, CHECKSUM_OF_200_FRAMES);
    assert_int_equal(sample_hash(game), HASH_AFTER_200_FRAMES);
    sample_close(game);
}

static void the_sample_game_has_the_pinned_hash_and_future(void **state) {
    (void)state;
    sample_game game;
    sample_open(&game, sample_config());
    sample_populate(&game);
    check_the_future(&game);
}

static void the_pinned_save_loads_with_that_hash_and_future(void **state) {
    (void)state;
    sample_game game;
    sample_open(&game, sample_config());
    const saved file = read_sample("tests/loop/saved/loop.tkw");
    assert_ok(tkw_loop_load(game.loop, game.names, file.bytes, file.size, NULL));
    free(file.bytes);
    check_the_future(&game);
}

static void the_pinned_export_arrives_with_its_hash_and_future(void **state) {
    (void)state;
    sample_game game;
    sample_open(&game, sample_config());
    const saved file = read_sample("tests/loop/saved/object.tkw");
    assert_ok(tkw_object_import(game.loop, game.names, file.bytes, file.size, NULL, NULL));
    free(file.bytes);
    assert_int_equal(sample_hash(&game), IMPORTED_HASH);
    sample_play(&game, 200);
    assert_int_equal(game.world.checksum, CHECKSUM_AFTER_IMPORT);
    sample_close(&game);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_sample_game_has_the_pinned_hash_and_future),
        cmocka_unit_test(the_pinned_save_loads_with_that_hash_and_future),
        cmocka_unit_test(the_pinned_export_arrives_with_its_hash_and_future),
    };
    return cmocka_run_group_tests_name("pinned loop saves", tests, NULL, NULL);
}
