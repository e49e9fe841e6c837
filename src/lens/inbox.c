/* How other threads' plain calls reach the owner. Each lens has a link for each kind of news, so
 * the inbox never fills. The owner takes the whole stack at once, so there is no ABA. */
#include "lens/set.h"

static uint32_t *link_of(const tkw_lens_set *set, uint32_t news) {
    return &lens_at(set, news / NEWS_KINDS)->next_news[news % NEWS_KINDS];
}

static tkw_ticks on_bell(void *arg, const tkw_call *call) {
    (void)call;
    tkwi_lens_report_news(arg);
    tkwi_lens_set_release(arg);
    return TKW_STOP;
}

void tkwi_lens_send_news(lens_record *lens, lens_news kind) {
    tkw_lens_set *set = lens->set;
    const uint32_t news = tkwi_slab_index_of(&set->lenses, lens) * NEWS_KINDS + (uint32_t)kind;
    uint32_t top = atomic_load_explicit(&set->inbox, memory_order_relaxed);
    do {
        lens->next_news[kind] = top;
        /* Release, with the acquire in take_inbox. */
    } while (!atomic_compare_exchange_weak_explicit(&set->inbox, &top, news, memory_order_release,
                                                    memory_order_relaxed));
    /* If the wheel is too full for the bell, the news waits for the owner's next look. */
    tkwi_lens_mail(set, set->wheel, on_bell, set);
}

/* Gives the news earliest first. */
static uint32_t take_inbox(tkw_lens_set *set) {
    /* Relaxed: a call that happened before this one shows even so. */
    if (atomic_load_explicit(&set->inbox, memory_order_relaxed) == 0) {
        return 0;
    }
    /* Acquire, with the release in tkwi_lens_send_news. */
    uint32_t news = atomic_exchange_explicit(&set->inbox, 0, memory_order_acquire);
    uint32_t reversed = 0;
    while (news != 0) {
        const uint32_t earlier = *link_of(set, news);
        *link_of(set, news) = reversed;
        reversed = news;
        news = earlier;
    }
    return reversed;
}

/* New lenses join the set's order at once, so that a visit meets all that are counted. */
static void collect(tkw_lens_set *set) {
    uint32_t news = take_inbox(set);
    if (news == 0) {
        return;
    }
    *(set->unread_count != 0 ? link_of(set, set->last_unread) : &set->first_unread) = news;
    for (; news != 0; news = *link_of(set, news)) {
        if (news % NEWS_KINDS == NEWS_OF_ARRIVAL) {
            tkwi_lens_enlist(lens_at(set, news / NEWS_KINDS));
        }
        set->last_unread = news;
        set->unread_count++;
    }
}

void tkwi_lens_report_news(tkw_lens_set *set) {
    collect(set);
    const bool was_reporting = set->is_reporting;
    set->is_reporting = true;
    /* What the callbacks collect is left for its own bell, so no thread can keep the owner here. */
    for (uint32_t left = set->unread_count; left != 0 && set->unread_count != 0; left--) {
        const uint32_t news = set->first_unread;
        set->first_unread = *link_of(set, news);
        set->unread_count--;
        lens_record *lens = lens_at(set, news / NEWS_KINDS);
        if (news % NEWS_KINDS == NEWS_OF_ARRIVAL) {
            tkwi_lens_announce(lens);
        } else {
            tkwi_lens_depart(lens);
        }
    }
    set->is_reporting = was_reporting;
}

void tkwi_lens_read_news(tkw_lens_set *set) {
    /* A callback that reported the next news would nest as deep as the news is long. */
    if (set->is_reporting) {
        collect(set);
    } else {
        tkwi_lens_report_news(set);
    }
}
