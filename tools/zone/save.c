#include "save.h"

#include "common/files.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

/* "zone" and a version, which changes with the layout below or the game's rules. */
#define DATA_KIND UINT64_C(0x00000001656e6f7a)

/* The data is these numbers, of 8 bytes each, and then the entities. */
enum {
    KIND,
    ENTITIES,
    SEED,
    THINK_PERIOD,
    DECK,
    CHECKSUM,
    CALLS,
    MOST_LIVE_TIMERS,
    TIMERS_SET,
    DEATHS,
    NUMBER_COUNT
};

enum {
    NUMBERS_SIZE = NUMBER_COUNT * 8,
    ENTITY_SIZE = 3 * 8 + 4 + 5
};

static bool refuse(const char *verb, const char *path, const char *why) {
    fprintf(stderr, ZONE_PROGRAM ": cannot %s ", verb);
    zone_quote(path);
    fprintf(stderr, ": %s\n", why);
    return false;
}

/* ---- Writing ---- */

/* The handles are written as they are: a load makes them good again, in any process. */
static bool write_entity(appendix_writer *writer, const zone_entity *entity, uint8_t life) {
    unsigned char bytes[ENTITY_SIZE];
    unsigned char *at = bytes;
    appendix_put(&at, entity->scope.id, 8);
    appendix_put(&at, entity->idle.id, 8);
    appendix_put(&at, entity->stun.id, 8);
    appendix_put(&at, entity->target, 4);
    appendix_put(&at, entity->health, 1);
    appendix_put(&at, entity->poison_hits_left, 1);
    appendix_put(&at, entity->cooling_down, 1);
    appendix_put(&at, entity->mood, 1);
    appendix_put(&at, life, 1);
    return appendix_write(writer, bytes, sizeof bytes);
}

static bool write_game(appendix_writer *writer, const zone_game *game) {
    const uint64_t numbers[NUMBER_COUNT] = {[KIND] = DATA_KIND,
                                            [ENTITIES] = game->entity_count,
                                            [SEED] = game->seed,
                                            [THINK_PERIOD] = game->think_period,
                                            [DECK] = game->deck,
                                            [CHECKSUM] = game->checksum,
                                            [CALLS] = game->calls,
                                            [MOST_LIVE_TIMERS] = game->most_live_timers,
                                            [TIMERS_SET] = game->timers_set,
                                            [DEATHS] = game->deaths};
    unsigned char bytes[NUMBERS_SIZE];
    unsigned char *at = bytes;
    for (size_t i = 0; i < NUMBER_COUNT; i++) {
        appendix_put(&at, numbers[i], 8);
    }
    bool written = appendix_begin(writer, NUMBERS_SIZE + numbers[ENTITIES] * ENTITY_SIZE) &&
                   appendix_write(writer, bytes, sizeof bytes);
    for (uint32_t index = 0; written && index < game->entity_count; index++) {
        written = write_entity(writer, &game->entities[index], game->lives[index]);
    }
    return written && appendix_end(writer);
}

static bool begin_file(file_replacement *file, const char *path) {
    return file_replace_begin(file, path) ||
           refuse("save to", path, errno == EINVAL ? "It is not a regular file." : strerror(errno));
}

bool zone_file_can_write(const char *path) {
    file_replacement file;
    if (!begin_file(&file, path)) {
        return false;
    }
    file_replace_abandon(&file);
    return true;
}

static bool write_file(const char *path, const zone_game *game, const tkw_names *names) {
    file_replacement file;
    if (!begin_file(&file, path)) {
        return false;
    }
    appendix_writer writer = appendix_writer_for(file.stream);
    tkw_problem problem = {0};
    if (tkw_save(game->wheel, names, appendix_write, &writer, &problem) != TKW_OK ||
        !write_game(&writer, game)) {
        const int error = errno;
        const bool is_the_files_fault = ferror(file.stream) != 0;
        file_replace_abandon(&file);
        return refuse("save to", path, is_the_files_fault ? strerror(error) : problem.text);
    }
    return file_replace_commit(&file) || refuse("save to", path, strerror(errno));
}

bool zone_file_write(const char *path, const zone_game *game) {
    tkw_names *const names = zone_game_names();
    const bool written =
        names != NULL ? write_file(path, game, names) : refuse("save to", path, strerror(ENOMEM));
    tkw_names_destroy(names);
    return written;
}

/* ---- Reading ---- */

static uint64_t number_in(const zone_file *file, size_t which) {
    const unsigned char *at = file->parts.data + which * 8;
    return appendix_get(&at, 8);
}

/* The library says best what such a file is: cut short, converted, an export or no save at all. */
static bool refuse_without_appendix(const zone_file *file) {
    tkw_wheel *const wheel = tkw_create(&(tkw_config){.max_timers = 1});
    if (wheel == NULL) {
        return refuse("load", file->path, strerror(errno));
    }
    tkw_problem problem = {0};
    const tkw_status status = tkw_load(wheel, NULL, file->bytes, file->parts.save_size, &problem);
    (void)tkw_destroy(wheel);
    return refuse("load", file->path,
                  status == TKW_BAD_DATA ? problem.text
                                         : "It is a wheel's save, with no zone's data after it.");
}

static bool agrees(const zone_file *file, const char *option, bool is_given, uint64_t given,
                   uint64_t saved) {
    if (!is_given || given == saved) {
        return true;
    }
    char why[128];
    snprintf(why, sizeof why, "It has %s %" PRIu64 ", not %" PRIu64 ". Leave the option out.",
             option, saved, given);
    return refuse("load", file->path, why);
}

bool zone_file_read(zone_options *options, zone_file *file) {
    size_t size = 0;
    *file = (zone_file){.path = options->load_path};
    file->bytes =
        file_read_expecting(file->path, APPENDIX_FILE_START, APPENDIX_LARGEST_FILE, &size);
    if (file->bytes == NULL) {
        return refuse("load", file->path, strerror(errno));
    }
    const char *const fault = appendix_split(file->bytes, size, &file->parts);
    if (fault != NULL) {
        return refuse("load", file->path, fault);
    }
    if (file->parts.data == NULL) {
        return refuse_without_appendix(file);
    }
    if (file->parts.data_size < NUMBERS_SIZE || number_in(file, KIND) != DATA_KIND) {
        return refuse("load", file->path, "It is another game's, or another version's.");
    }
    const uint64_t entities = number_in(file, ENTITIES);
    const uint64_t seed = number_in(file, SEED);
    const uint64_t think_period = number_in(file, THINK_PERIOD);
    if (entities == 0 || entities > ZONE_MAX_ENTITIES || think_period > ZONE_MAX_TICKS ||
        file->parts.data_size != NUMBERS_SIZE + entities * ENTITY_SIZE) {
        return refuse("load", file->path, "The zone's data is malformed.");
    }
    if (!agrees(file, "--entities", options->has_entities, options->entities, entities) ||
        !agrees(file, "--seed", options->has_seed, options->seed, seed) ||
        !agrees(file, "--think", options->think_period != 0, options->think_period, think_period)) {
        return false;
    }
    options->entities = (uint32_t)entities;
    options->seed = seed;
    options->think_period = (uint32_t)think_period;
    return true;
}

static bool read_entities(const zone_file *file, zone_game *game) {
    const unsigned char *at = file->parts.data + NUMBERS_SIZE;
    for (uint32_t index = 0; index < game->entity_count; index++) {
        zone_entity *const entity = &game->entities[index];
        entity->scope.id = appendix_get(&at, 8);
        entity->idle.id = appendix_get(&at, 8);
        entity->stun.id = appendix_get(&at, 8);
        entity->target = (uint32_t)appendix_get(&at, 4);
        entity->health = (uint8_t)appendix_get(&at, 1);
        entity->poison_hits_left = (uint8_t)appendix_get(&at, 1);
        entity->cooling_down = appendix_get(&at, 1) != 0;
        entity->mood = (uint8_t)appendix_get(&at, 1);
        game->lives[index] = (uint8_t)appendix_get(&at, 1);
        if (!zone_game_entity_is_sound(game, index)) {
            return false;
        }
    }
    return true;
}

bool zone_file_load(const zone_file *file, zone_game *game) {
    if (!read_entities(file, game)) {
        return refuse("load", file->path, "An entity is malformed.");
    }
    tkw_names *const names = zone_game_names();
    if (names == NULL) {
        return refuse("load", file->path, strerror(ENOMEM));
    }
    tkw_problem problem = {0};
    const tkw_status status =
        tkw_load(game->wheel, names, file->bytes, file->parts.save_size, &problem);
    tkw_names_destroy(names);
    if (status != TKW_OK) {
        return refuse("load", file->path, problem.text);
    }
    game->now = tkw_now(game->wheel);
    game->deck = number_in(file, DECK);
    game->checksum = number_in(file, CHECKSUM);
    game->calls = number_in(file, CALLS);
    game->most_live_timers = number_in(file, MOST_LIVE_TIMERS);
    game->timers_set = number_in(file, TIMERS_SET);
    game->deaths = number_in(file, DEATHS);
    return true;
}
