#include "support/round_trip.h"

#include <stdlib.h>

#include "support/harness.h"

const char *trip_copy(tkw_wheel *from, tkw_wheel *to, const tkw_names *names,
                      tkw_problem *problem) {
    saved first = {0};
    saved second = {0};
    uint64_t hashes[2] = {0};
    const char *fault = NULL;
    if (tkw_hash(from, names, &hashes[0], problem) != TKW_OK ||
        tkw_save(from, names, saved_append, &first, problem) != TKW_OK ||
        tkw_load(to, names, first.bytes, first.size, problem) != TKW_OK ||
        tkw_save(to, names, saved_append, &second, problem) != TKW_OK ||
        tkw_hash(to, names, &hashes[1], problem) != TKW_OK) {
        fault = problem->text;
    } else if (hashes[0] != hashes[1]) {
        fault = "a save and a load changed the hash";
    } else if (!saved_equal(first, second)) {
        fault = "a load and a save changed the bytes";
    }
    free(first.bytes);
    free(second.bytes);
    return fault;
}

const char *trip_send(tkw_wheel *from, tkw_scope scope, tkw_wheel *to, const tkw_names *names,
                      tkw_arrivals **arrivals, tkw_problem *problem) {
    saved exported = {0};
    uint64_t hashes[2] = {0};
    const bool is_sent =
        tkw_hash(from, names, &hashes[0], problem) == TKW_OK &&
        tkw_scope_export(from, scope, names, saved_append, &exported, problem) == TKW_OK &&
        tkw_hash(from, names, &hashes[1], problem) == TKW_OK &&
        tkw_scope_import(to, names, exported.bytes, exported.size, arrivals, problem) == TKW_OK;
    free(exported.bytes);
    return !is_sent ? problem->text : hashes[0] != hashes[1] ? "an export changed the hash" : NULL;
}

void trip_empty(tkw_wheel *wheel) {
    tkw_wheel *const blank = tkw_create(&(tkw_config){.max_timers = 1, .max_commands = 1});
    saved data = {0};
    harness_require(tkw_save(blank, NULL, saved_append, &data, NULL) == TKW_OK &&
                        tkw_load(wheel, NULL, data.bytes, data.size, NULL) == TKW_OK &&
                        tkw_destroy(blank) == TKW_OK,
                    "a wheel that loads an empty save");
    free(data.bytes);
}
