/* How other threads' plain calls reach the owner. Each lens has a link for each kind of news, so
 * the inbox never fills. The owner takes the whole stack at once, so there is no ABA. */
#include "lens/set.h"

static uint32_t *link_of(const tkw_lens_set *set, uint32_t news) {
    return &lens_at(set, news / NEWS_KINDS)->next_news[news % NEWS_KINDS];
}

static tkw_ticks on_bell(void *arg, const tkw_call *call) {
    (void)call;
    tkwi_lens_read_news(arg);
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

/* The list is kept in the set, because a callback's own calls go on reading it. */
static void read_unread(tkw_lens_set *set) {
    while (set->unread != 0) {
        const uint32_t news = set->unread;
        set->unread = *link_of(set, news);
        lens_record *lens = lens_at(set, news / NEWS_KINDS);
        if (news % NEWS_KINDS == NEWS_OF_ARRIVAL) {
            tkwi_lens_arrive(lens);
        } else {
            tkwi_lens_depart(lens);
        }
    }
}

void tkwi_lens_read_news(tkw_lens_set *set) {
    read_unread(set);
    set->unread = take_inbox(set);
    read_unread(set);
}
