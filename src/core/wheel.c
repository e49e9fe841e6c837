/* A wheel's life: creation, ownership and destruction. */
#include "core/wheel.h"

#include "core/order.h"
#include "platform/clock.h"

#include <errno.h>

enum {
    DEFAULT_TIMERS = 1 << 20,
    FEWEST_DEFAULT_COMMANDS = 1024,
    DEFAULT_PASSES = 8
};

static bool config_is_valid(const tkw_config *config) {
    for (size_t i = 0; i < sizeof config->reserved / sizeof config->reserved[0]; i++) {
        if (config->reserved[i] != 0) {
            return false;
        }
    }
    return config->max_timers <= TKW_MAX_CAPACITY && config->max_scopes <= TKW_MAX_CAPACITY &&
           config->max_commands <= TKW_MAX_CAPACITY && config->groups <= TKW_MAX_GROUPS &&
           config->start <= TKW_MAX_TICK;
}

static uint32_t or_default(uint32_t value, uint32_t fallback) {
    return value != 0 ? value : fallback;
}

static tkw_config with_defaults(tkw_config config) {
    config.max_timers = or_default(config.max_timers, DEFAULT_TIMERS);
    config.max_scopes = or_default(config.max_scopes, config.max_timers);
    config.max_commands = or_default(
        config.max_commands,
        config.max_timers > FEWEST_DEFAULT_COMMANDS ? config.max_timers : FEWEST_DEFAULT_COMMANDS);
    config.groups = or_default(config.groups, 1);
    config.max_passes = or_default(config.max_passes, DEFAULT_PASSES);
    return config;
}

static uint64_t scramble(uint64_t bits) {
    bits = (bits ^ bits >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    return (bits ^ bits >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
}

tkw_wheel *tkw_create(const tkw_config *config) {
    if (config != NULL && !config_is_valid(config)) {
        errno = EINVAL;
        return NULL;
    }
    const tkw_config chosen = with_defaults(config != NULL ? *config : (tkw_config){0});
    tkwi_wheel *const wheel = tkwi_storage_reserve(&chosen);
    if (wheel == NULL) {
        errno = ENOMEM;
        return NULL;
    }
    /* The time tells this wheel's handles from those of an earlier one at the same address. */
    const uint64_t salt = scramble(scramble((uintptr_t)wheel) ^ tkwi_clock_ns());
    wheel->timer_salt = salt & TKWI_GENERATION_MASK;
    wheel->scope_salt = scramble(salt) & TKWI_SCOPE_GENERATION_MASK;
    wheel->tables.announced = &wheel->announced;
    wheel->tables.quick_call = &wheel->quick_call;
    wheel->max_passes = chosen.max_passes;
    wheel->user = chosen.user;
    wheel->clock = chosen.clock;
    wheel->wake = chosen.wake;
    wheel->hook_arg = chosen.hook_arg;
    wheel->no_shortcuts = chosen.clock != NULL || chosen.wake != NULL;
    wheel->levels.now = chosen.start;
    wheel->levels.last_cascade = chosen.start;
    wheel->handle.wheel = wheel;
    atomic_init(&wheel->shared_now, chosen.start);
    atomic_init(&wheel->handle.owner, tkwi_thread_id());
    return &wheel->handle;
}

tkw_status tkw_destroy(tkw_wheel *handle) {
    const tkw_status status = tkwi_check_idle_owner(handle);
    if (status != TKW_OK) {
        return status;
    }
    tkwi_wheel *const wheel = handle->wheel;
    tkwi_begin_callbacks(wheel);
    wheel->dying = true;
    wheel->no_shortcuts = true;
    tkwi_sleeper_get_up(&wheel->sleeper);
    tkwi_apply_all(wheel);
    const uint32_t touched = tkwi_pool_touched(&wheel->timer_pool);
    for (uint32_t index = 1; index <= touched; index++) {
        const uint64_t word = tkwi_load_word(&wheel->tables.records[index]);
        if (tkwi_phase_of(word) == TKWI_ARMED) {
            (void)tkwi_end_timer(wheel, tkwi_key_of(word, index), TKW_END_DESTROYED);
        }
    }
    tkwi_scopes_destroy_open(wheel);
    tkwi_intake(wheel);
    tkwi_storage_release(wheel);
    return TKW_OK;
}

tkw_status tkw_disown(tkw_wheel *handle) {
    const tkw_status status = tkwi_check_idle_owner(handle);
    if (status == TKW_OK) {
        /* Releases the owner's state to tkw_own. */
        atomic_store_explicit(&handle->owner, 0, memory_order_release);
    }
    return status;
}

tkw_status tkw_own(tkw_wheel *handle) {
    if (tkwi_wheel_behind(handle) == NULL || tkwi_is_batch(handle)) {
        return TKW_INVALID;
    }
    uintptr_t nobody = 0;
    /* Acquires from tkw_disown. */
    const bool owned = tkwi_owns(handle) || atomic_compare_exchange_strong_explicit(
                                                &handle->owner, &nobody, tkwi_thread_id(),
                                                memory_order_acquire, memory_order_relaxed);
    return owned ? TKW_OK : TKW_BUSY;
}

bool tkw_is_owner(const tkw_wheel *handle) {
    return handle != NULL && tkwi_owns(handle);
}

tkw_ticks tkw_now(const tkw_wheel *handle) {
    const tkwi_wheel *const wheel = tkwi_wheel_behind(handle);
    return wheel == NULL ? 0 : tkwi_shared_now(wheel);
}

void tkwi_wheel_renumber(tkwi_wheel *wheel) {
    wheel->next_place = tkwi_renumber_places(wheel->tables.records,
                                             tkwi_pool_touched(&wheel->timer_pool), wheel->scratch);
}
