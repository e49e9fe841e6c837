/* Files that are damaged, forged, or wrapped in a game's own. */
#include "inspect/inspection.h"

#include "common/appendix.h"

static const char *const pinned[] = {
    "tests/action/saved/play.tkw",  "tests/action/saved/unit.tkw",
    "tests/lens/saved/lenses.tkw",  "tests/loop/saved/loop.tkw",
    "tests/loop/saved/object.tkw",  "tests/realtime/saved/server.tkw",
    "tests/state/saved/export.tkw", "tests/state/saved/wheel.tkw"};

static void assert_refused(saved good, saved bad, const char *cause) {
    const inspection shown = SHOW(bad, .as_json = true);
    assert_int_equal(shown.status, INSPECT_TROUBLE);
    inspection_assert_has(shown.err, cause);
    const inspection compared = COMPARE(good, bad, 0);
    assert_int_equal(compared.status, INSPECT_TROUBLE);
    inspection_assert_has(compared.err, "tickwheel-inspect: right: ");
    inspection_assert_has(compared.err, cause);
}

static void a_bad_file_gets_one_line_that_names_it_and_the_cause(void **state) {
    (void)state;
    saved good = saved_file(pinned[2]);
    saved bad = saved_copy(good);
    for (size_t size = 0; size < good.size; size += 7) {
        assert_refused(good, (saved){good.bytes, size}, "cut short");
    }
    bad.bytes[100] ^= 1;
    assert_refused(good, bad, "altered");
    bad.bytes[100] ^= 1;
    bad.bytes[TKWI_VERSION_AT]++;
    saved_repair(bad);
    assert_refused(good, bad, "newer format");
    memmove(bad.bytes + 4, bad.bytes + 5, bad.size - 5);
    assert_refused(good, bad, "line ends");
    bad.bytes[0] = '{';
    assert_refused(good, bad, "another kind of file");
    saved_free(&bad);
    saved_free(&good);
}

/* As the zone writes it. */
static saved with_appendix(saved save, const char *data) {
    FILE *const stream = tmpfile();
    appendix_writer writer = appendix_writer_for(stream);
    assert_true(appendix_write(&writer, save.bytes, save.size) &&
                appendix_begin(&writer, strlen(data)) &&
                appendix_write(&writer, data, strlen(data)) && appendix_end(&writer));
    const size_t size = (size_t)ftell(stream);
    const saved file = {harness_calloc(size, 1), size};
    assert_int_equal(fseek(stream, 0, SEEK_SET), 0);
    assert_int_equal(fread(file.bytes, 1, size, stream), size);
    fclose(stream);
    return file;
}

static void the_zones_data_is_checked_and_not_compared(void **state) {
    (void)state;
    saved save = saved_file(pinned[2]);
    saved file = with_appendix(save, "entities");
    inspection_assert_has(SHOW(file, 0).out, " bytes (and 32 of the game's own)\n");
    assert_int_equal(COMPARE(save, file, 0).status, INSPECT_SAME);
    assert_refused(save, (saved){file.bytes, file.size - 1}, "cut short");
    file.bytes[file.size - 10] ^= 1;
    assert_refused(save, file, "altered");
    saved_free(&file);
    saved_free(&save);
}

static void a_save_inside_a_games_file_is_found_on_request(void **state) {
    (void)state;
    saved save = saved_file(pinned[2]);
    saved file = {0};
    (void)saved_append(&file, "level 3", 7);
    inspection_assert_has(SHOW(file, .is_embedded = true).err, "There is no save");
    (void)saved_append(&file, save.bytes, save.size);
    (void)saved_append(&file, "score", 5);
    assert_int_equal(SHOW(file, 0).status, INSPECT_TROUBLE);
    inspection_assert_has(SHOW(file, 0).err, "give --embedded");
    assert_null(strstr(SHOW(((saved){save.bytes, 100}), 0).err, "--embedded"));
    assert_int_equal(COMPARE(save, file, .is_embedded = true).status, INSPECT_SAME);
    inspection_assert_has(SHOW(((saved){file.bytes, 100}), .is_embedded = true).err, "cut short");
    saved_free(&file);
    saved_free(&save);
}

static void damage(saved file, uint64_t *seed) {
    const uint32_t body = (uint32_t)(file.size - TKWI_CONTENT_AT - TKWI_CHECKSUM_SIZE);
    for (uint32_t left = 1 + harness_random(seed, 4); left != 0; left--) {
        unsigned char *const byte = &file.bytes[TKWI_CONTENT_AT + harness_random(seed, body)];
        const uint32_t values[] = {
            0, 0xff, *byte + 1u, *byte - 1u, harness_random(seed, 12), harness_random(seed, 256)};
        *byte = (unsigned char)values[harness_random(seed, COUNT_OF(values))];
    }
    saved_repair(file);
}

/* Each run checks its own output; the sanitizers check the rest. */
static void forgeries_with_good_checksums_are_shown_or_refused(void **state) {
    (void)state;
    const uint32_t rounds = harness_size(40, 2000);
    uint32_t accepted = 0;
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT_OF(pinned); i++) {
        saved good = saved_file(pinned[i]);
        for (uint32_t round = 0; round < rounds; round++) {
            saved forged = saved_copy(good);
            damage(forged, &seed);
            const bool as_json = round % 2 != 0;
            if (SHOW(forged, .as_json = as_json).status != INSPECT_TROUBLE) {
                accepted++;
                assert_int_equal(COMPARE(forged, forged, .as_json = as_json).status, INSPECT_SAME);
            }
            const int status = COMPARE(good, forged, .as_json = as_json).status;
            assert_int_equal(COMPARE(forged, good, .as_json = !as_json).status, status);
            saved_free(&forged);
        }
        saved_free(&good);
    }
    assert_in_range(accepted, 1, COUNT_OF(pinned) * rounds - 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_file_gets_one_line_that_names_it_and_the_cause),
        cmocka_unit_test(the_zones_data_is_checked_and_not_compared),
        cmocka_unit_test(a_save_inside_a_games_file_is_found_on_request),
        cmocka_unit_test(forgeries_with_good_checksums_are_shown_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
