#include "options.h"

#include "common/machine.h"
#include "game.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_ENTITIES = 1000000,
    DEFAULT_TICKS = 800,
    DEFAULT_SEED = 1,
    MAX_THREADS = 1024
};

/* `--name value` or `--name=value`. */
typedef struct {
    const char *text;
    size_t name_length;
    const char *value; /* NULL if there is none */
} option;

static uint32_t processors(void) {
    const uint32_t online = machine_processors();
    return online > MAX_THREADS ? MAX_THREADS : online;
}

static bool is_named(const option *given, const char *name) {
    return strlen(name) == given->name_length &&
           strncmp(given->text, name, given->name_length) == 0;
}

void zone_quote(const char *text) {
    fputc('\'', stderr);
    for (; *text != '\0'; text++) {
        fputc(iscntrl((unsigned char)*text) ? '?' : *text, stderr);
    }
    fputc('\'', stderr);
}

static bool refuse_value(const option *given, const char *wanted) {
    fprintf(stderr, ZONE_PROGRAM ": %.*s needs %s", (int)given->name_length, given->text, wanted);
    if (given->value != NULL) {
        fputs(", not ", stderr);
        zone_quote(given->value);
    }
    fputc('\n', stderr);
    return false;
}

static bool read_number(const option *given, uint64_t least, uint64_t most, uint64_t *out) {
    /* strtoull alone would take a sign or leading space. */
    if (given->value != NULL && isdigit((unsigned char)given->value[0])) {
        char *end = NULL;
        errno = 0;
        *out = strtoull(given->value, &end, 10);
        if (errno == 0 && *end == '\0' && *out >= least && *out <= most) {
            return true;
        }
    }
    char wanted[80];
    snprintf(wanted, sizeof wanted, "a whole number from %" PRIu64 " to %" PRIu64, least, most);
    return refuse_value(given, wanted);
}

static bool read_count(const option *given, uint32_t most, uint32_t *out) {
    uint64_t number = 0;
    const bool valid = read_number(given, 1, most, &number);
    *out = (uint32_t)number;
    return valid;
}

static bool read_engine(const option *given, const zone_engine **out) {
    const zone_engine *const engines[] = {&zone_wheel_engine, &zone_list_engine, NULL};
    for (size_t i = 0; given->value != NULL && engines[i] != NULL; i++) {
        if (strcmp(given->value, engines[i]->name) == 0) {
            *out = engines[i];
            return true;
        }
    }
    return refuse_value(given, "wheel or list");
}

/* A name that looks like an option is more likely a forgotten one. */
static bool read_path(const option *given, const char **out) {
    *out = given->value;
    return (*out != NULL && **out != '\0' && **out != '-') ||
           refuse_value(given, "the name of a file");
}

static bool read_option(const option *given, zone_options *out) {
    if (is_named(given, "--entities")) {
        out->has_entities = true;
        return read_count(given, ZONE_MAX_ENTITIES, &out->entities);
    }
    if (is_named(given, "--threads")) {
        return read_count(given, MAX_THREADS, &out->threads);
    }
    if (is_named(given, "--ticks")) {
        return read_count(given, ZONE_MAX_TICKS, &out->ticks);
    }
    if (is_named(given, "--think")) {
        return read_count(given, ZONE_MAX_TICKS, &out->think_period);
    }
    if (is_named(given, "--seed")) {
        out->has_seed = true;
        return read_number(given, 0, UINT64_MAX, &out->seed);
    }
    if (is_named(given, "--engine")) {
        return read_engine(given, &out->engine);
    }
    if (is_named(given, "--rollback")) {
        return read_count(given, ZONE_MAX_TICKS, &out->rollback);
    }
    if (is_named(given, "--load")) {
        return read_path(given, &out->load_path);
    }
    if (is_named(given, "--save")) {
        return read_path(given, &out->save_path);
    }
    fputs(ZONE_PROGRAM ": unknown option ", stderr);
    zone_quote(given->text);
    fputs(" (try --help)\n", stderr);
    return false;
}

static bool suits_the_engine(const zone_options *options, const char *name, bool is_given) {
    if (is_given && options->engine != &zone_wheel_engine) {
        fprintf(stderr, ZONE_PROGRAM ": %s needs --engine wheel: the list cannot copy its state\n",
                name);
        return false;
    }
    return true;
}

zone_request zone_options_parse(int argc, char *const *argv, zone_options *out) {
    *out = (zone_options){.entities = DEFAULT_ENTITIES,
                          .threads = processors(),
                          .ticks = DEFAULT_TICKS,
                          .seed = DEFAULT_SEED,
                          .engine = &zone_wheel_engine};
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0) {
            return ZONE_HELP;
        }
        if (strcmp(argv[i], "--version") == 0) {
            return ZONE_VERSION;
        }
        option given = {.text = argv[i], .name_length = strcspn(argv[i], "=")};
        if (given.text[given.name_length] == '=') {
            given.value = &given.text[given.name_length + 1];
        } else if (i + 1 < argc) {
            given.value = argv[++i];
        }
        if (!read_option(&given, out)) {
            return ZONE_BAD_OPTION;
        }
    }
    return suits_the_engine(out, "--load", out->load_path != NULL) &&
                   suits_the_engine(out, "--save", out->save_path != NULL) &&
                   suits_the_engine(out, "--rollback", out->rollback != 0)
               ? ZONE_RUN
               : ZONE_BAD_OPTION;
}

void zone_options_print_help(FILE *out) {
    fprintf(out,
            "Usage: " ZONE_PROGRAM " [OPTION]...\n"
            "Runs a game-server zone. Worker threads start cooldowns, poisons and stuns, refresh\n"
            "idle timeouts, and kill and respawn entities. The main thread fires the timers.\n"
            "\n"
            "  --entities N   entities in the zone, up to %d (default %d)\n"
            "  --threads N    worker threads, up to %d (default: one a processor)\n"
            "  --ticks N      ticks to run, up to %d (default %d)\n"
            "  --seed N       any 64-bit number (default %d)\n"
            "  --think N      each entity also thinks every N ticks, on the worker threads\n"
            "  --engine NAME  wheel (default), or list: a naive countdown list behind a mutex\n"
            "  --save FILE    after the last tick, replace FILE with a save of the zone\n"
            "  --load FILE    go on from a save, for --ticks more ticks. The save brings its\n"
            "                 --entities, --seed and --think.\n"
            "  --rollback N   on every tick, go back N ticks and play them again\n"
            "  --help         show this help\n"
            "  --version      show the version\n"
            "\n"
            "The checksum covers the order of every call. It depends on --entities, --ticks,\n"
            "--seed and --think, and not on --threads, --engine, rollbacks or saves.\n"
            "Exit status: 0, 1 if the run fails, 2 for a bad option.\n",
            ZONE_MAX_ENTITIES, DEFAULT_ENTITIES, MAX_THREADS, ZONE_MAX_TICKS, DEFAULT_TICKS,
            DEFAULT_SEED);
}
