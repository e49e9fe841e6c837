/* A set's memory and lifetime. Its timers and batches may outlast the user's destroy, so whichever
 * lets go last frees it. */
#include "lens/set.h"
#include "base/reserved.h"
#include "lens/embed.h"

#include <errno.h>

enum {
    DEFAULT_LENSES = 1024,
    CALLBACKS_PER_LENS = 4 /* by default */
};

static bool is_valid(const tkw_lens_set_config *config) {
    return config->payload_size <= TKW_LENS_MAX_PAYLOAD && config->max_lenses <= TKW_MAX_CAPACITY &&
           config->max_callbacks <= TKW_MAX_CAPACITY && config->group < TKW_MAX_GROUPS &&
           TKWI_RESERVED_IS_ZERO(config);
}

static tkw_lens_set *lay_out_set(tkwi_arena *arena, const tkw_lens_set_config *config) {
    const uint32_t lenses = tkwi_or_default(config->max_lenses, DEFAULT_LENSES);
    const uint32_t usual = tkwi_clamp((uint64_t)lenses * CALLBACKS_PER_LENS, 1, TKW_MAX_CAPACITY);
    const uint32_t waiting = tkwi_or_default(config->max_callbacks, usual);
    const size_t unit = alignof(tkwi_lens);
    const size_t payload = (config->payload_size + unit - 1) / unit * unit;
    tkw_lens_set stand_in = {0};
    tkw_lens_set *const placed = tkwi_arena_take(arena, 1, sizeof stand_in);
    tkw_lens_set *const set = placed != NULL ? placed : &stand_in;
    *set = (tkw_lens_set){.on_change = config->on_change,
                          .arg = config->arg,
                          .id = config->id,
                          .payload_size = config->payload_size,
                          .group = (uint8_t)config->group,
                          .references = 1};
    tkwi_table_init(&set->lenses, arena, tkwi_linked_shape(lenses, sizeof(tkwi_lens) + payload));
    tkwi_table_init(&set->callbacks, arena, tkwi_linked_shape(waiting, sizeof(tkwi_lens_callback)));
    return placed;
}

static void attach(tkw_lens_set *set, tkwi_kernel *kernel) {
    set->kernel = kernel;
    set->wheel = &kernel->handle;
    tkwi_layer_attach(kernel, &set->layer, &tkwi_lens_layer);
}

tkw_lens_set *tkwi_lens_set_lay_out(tkwi_arena *arena, tkwi_kernel *kernel,
                                    const tkw_lens_set_config *config) {
    tkw_lens_set *const set = lay_out_set(arena, config);
    if (set != NULL) {
        set->is_embedded = true;
        attach(set, kernel);
    }
    return set;
}

static void lay_out(tkwi_arena *arena, const void *config) {
    (void)lay_out_set(arena, config);
}

size_t tkw_lens_set_size(const tkw_lens_set_config *config) {
    const tkw_lens_set_config chosen = config != NULL ? *config : (tkw_lens_set_config){0};
    return is_valid(&chosen) ? tkwi_arena_measure(lay_out, &chosen) : 0;
}

tkw_lens_set *tkw_lens_set_create(tkw_wheel *wheel, const tkw_lens_set_config *config) {
    const tkw_lens_set_config chosen = config != NULL ? *config : (tkw_lens_set_config){0};
    if (!is_valid(&chosen) || tkwi_kernel_of(wheel) == NULL || tkwi_is_batch(wheel)) {
        errno = EINVAL;
        return NULL;
    }
    if (wheel->kernel->dying) {
        errno = ENOSPC;
        return NULL;
    }
    const tkwi_block_options options = {.memory = chosen.memory, .heap_if_small = true};
    tkwi_block block;
    tkw_lens_set *const set = tkwi_arena_build(lay_out, &chosen, options, &block);
    if (set != NULL) {
        set->block = block;
        attach(set, wheel->kernel);
    }
    return set;
}

tkw_status tkw_lens_set_destroy(tkw_lens_set *set) {
    if (set == NULL || set->is_embedded) {
        return TKW_INVALID;
    }
    if (!tkwi_lens_set_is_mine(set)) {
        return TKW_NOT_OWNER;
    }
    if (set->callback_depth != 0) {
        return TKW_BUSY;
    }
    tkwi_lens_close(set);
    if (set->wheel != NULL) {
        tkwi_layer_detach(set->kernel, &set->layer);
    }
    tkwi_lens_set_release(set);
    return TKW_OK;
}
