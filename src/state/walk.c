/* The order of the walk, which the hash depends on for ever: every kernel's timers, the numbering
 * and then the rows of its scopes, and the layers by kernel, kind, id and rank. */
#include "state/walk.h"

#include "state/cut.h"

static uint32_t walk_part_count(const tkwi_walk *walk) {
    return 1 + walk->subject->count + walk->layers.count;
}

/* The kernels' parts have no layer. */
static tkwi_layer_entry entry_of_part(const tkwi_walk *walk, uint32_t part) {
    return part <= walk->subject->count
               ? (tkwi_layer_entry){.kernel = part - 1, .kind = TKWI_PART_WHEEL}
               : walk->layers.entries[part - walk->subject->count - 1];
}

/* The tick before the clock's, as for a pause, so that its rounding makes no timer early. */
static tkw_ticks exported_present(const tkwi_kernel *kernel) {
    const tkw_ticks present = tkwi_present(kernel);
    return present > kernel->schedule.now ? present - 1 : present;
}

static bool begin_walk(tkwi_walk *walk, bool is_export) {
    tkwi_job *const job = &walk->job;
    const tkwi_subject *const subject = walk->subject;
    walk->spare_section =
        (tkwi_output){.field_count = TKWI_MOST_FIELDS, .job = job, .spare_row = walk->spare_row};
    walk->layers = tkwi_list_layers(job, subject);
    walk->parts = tkwi_job_take(job, walk_part_count(walk), sizeof *walk->parts);
    walk->name_numbers =
        tkwi_job_take(job, job->names != NULL ? job->names->count : 0, sizeof(uint32_t));
    if (job->stopped) {
        return false;
    }
    for (uint32_t i = 0; i < subject->count; i++) {
        tkwi_kernel *const kernel = subject->kernels[i];
        walk->views[i] = (tkwi_kernel_view){
            .kernel = kernel,
            .own_on_end = subject->own_on_ends[i],
            .root = is_export ? subject->roots[i] : 0,
            .present = is_export ? exported_present(kernel) : kernel->schedule.now,
            .scope_numbers = tkwi_numbering_for(
                job, tkwi_table_touched(&kernel->claims.tables.scopes), is_export)};
    }
    walk->parts[0] = (tkwi_saving){.job = job, .walk = walk};
    for (uint32_t part = 1; part < walk_part_count(walk); part++) {
        const tkwi_layer_entry entry = entry_of_part(walk, part);
        walk->parts[part] = (tkwi_saving){
            .job = job,
            .layer = entry.layer,
            .is_export = is_export,
            .view = &walk->views[entry.kernel],
            .views = walk->views,
            .walk = walk,
            .identity = tkwi_mix(
                tkwi_mix(tkwi_mix(tkwi_mix(0, entry.kind), entry.kernel), entry.id), entry.rank)};
        for (uint32_t i = 0; entry.kind == TKWI_PART_LOOP && i < subject->count; i++) {
            walk->views[i].filter = &walk->parts[part];
        }
    }
    walk->names = tkwi_write_section(&walk->parts[0], &tkwi_names_schema, 16);
    return !job->stopped;
}

static bool is_written(const tkwi_saving *saving) {
    return saving->layer == NULL || !saving->is_export || saving->timer_count != 0 ||
           saving->layer->type->state->kind == TKWI_PART_LOOP;
}

static void close_sections(const tkwi_saving *saving) {
    for (tkwi_output *section = saving->sections; section != NULL; section = section->following) {
        tkwi_output_close(section);
    }
}

static void walk_subject(tkwi_walk *walk) {
    const tkwi_job *const job = &walk->job;
    const uint32_t kernels = walk->subject->count;
    for (uint32_t part = 1; part <= kernels && job->status == TKW_OK; part++) {
        tkwi_write_timers(&walk->parts[part]);
    }
    for (uint32_t part = kernels + 1; part < walk_part_count(walk) && job->status == TKW_OK;
         part++) {
        tkwi_saving *const saving = &walk->parts[part];
        if (saving->layer->type->state->number_scopes != NULL && is_written(saving)) {
            saving->layer->type->state->number_scopes(saving);
        }
    }
    for (uint32_t part = 1; part < walk_part_count(walk) && job->status == TKW_OK; part++) {
        tkwi_saving *const saving = &walk->parts[part];
        if (saving->layer == NULL) {
            tkwi_write_scopes(saving);
        } else if (saving->layer->type->state->write != NULL && is_written(saving)) {
            saving->layer->type->state->write(saving);
        }
        close_sections(saving);
    }
}

/* False if the job has failed. */
static bool walk_at_a_cut(tkwi_walk *walk, bool is_export) {
    const tkwi_subject *const subject = walk->subject;
    if (walk->job.status != TKW_OK) {
        return false;
    }
    tkwi_cut cut;
    tkwi_begin_cut(&cut, subject, is_export);
    if (is_export && !tkwi_scope_is_open(&subject->kernels[0]->claims.tables, subject->roots[0])) {
        walk->job.status = tkwi_refuse_state_call(TKW_GONE, walk->job.problem);
    } else if (begin_walk(walk, is_export)) {
        tkwi_set_busy(subject, true);
        walk_subject(walk);
        tkwi_set_busy(subject, false);
    }
    tkwi_end_cut(&cut);
    return walk->job.status == TKW_OK;
}

static uint64_t hash_of_walk(const tkwi_walk *walk) {
    uint64_t hash = 0;
    for (uint32_t part = 0; part < walk_part_count(walk); part++) {
        const tkwi_saving *const saving = &walk->parts[part];
        for (const tkwi_output *section = saving->sections; section != NULL;
             section = section->following) {
            hash = tkwi_output_hash(section, saving->identity, hash);
        }
    }
    return tkwi_mix(hash, 0);
}

tkw_status tkwi_hash(const tkwi_subject *subject, const tkw_names *names, uint64_t *hash,
                     tkw_problem *problem) {
    if (hash == NULL) {
        return tkwi_refuse_state_call(TKW_INVALID, problem);
    }
    tkwi_walk walk = {
        .job = tkwi_begin_job(subject, true, names, problem), .subject = subject, .hashing = true};
    if (walk_at_a_cut(&walk, false)) {
        close_sections(&walk.parts[0]);
        if (walk.job.status == TKW_OK) {
            *hash = hash_of_walk(&walk);
        }
    }
    return tkwi_job_end(&walk.job);
}

static void write_walk(tkwi_walk *walk, tkwi_content content, tkw_write_fn *write, void *arg) {
    tkwi_output *const parts =
        tkwi_write_section(&walk->parts[0], &tkwi_parts_schema, walk_part_count(walk));
    tkwi_output **const lists =
        tkwi_job_take(&walk->job, walk_part_count(walk), sizeof(tkwi_output *));
    if (walk->job.stopped) {
        return;
    }
    lists[0] = walk->parts[0].sections;
    for (uint32_t part = 1; part < walk_part_count(walk); part++) {
        if (is_written(&walk->parts[part])) {
            const tkwi_layer_entry entry = entry_of_part(walk, part);
            uint64_t *const row = tkwi_add_row(parts);
            row[TKWI_PARTS_KIND] = entry.kind;
            row[TKWI_PARTS_KERNEL] = entry.kernel;
            row[TKWI_PARTS_ID] = entry.id;
            row[TKWI_PARTS_RANK] = entry.rank;
            lists[parts->rows] = walk->parts[part].sections;
        }
    }
    close_sections(&walk->parts[0]);
    if (walk->job.status == TKW_OK) {
        tkwi_write_file(&walk->job, content, lists, parts->rows + 1, write, arg);
    }
}

static tkw_status save_or_export(const tkwi_subject *subject, bool is_export,
                                 const tkw_names *names, tkw_write_fn *write, void *arg,
                                 tkw_problem *problem) {
    if (write == NULL) {
        return tkwi_refuse_state_call(TKW_INVALID, problem);
    }
    tkwi_walk walk = {.job = tkwi_begin_job(subject, !is_export, names, problem),
                      .subject = subject};
    if (walk_at_a_cut(&walk, is_export)) {
        tkwi_set_busy(subject, true);
        write_walk(&walk, tkwi_content_of(subject, is_export), write, arg);
        tkwi_set_busy(subject, false);
    }
    return tkwi_job_end(&walk.job);
}

tkw_status tkwi_save(const tkwi_subject *subject, const tkw_names *names, tkw_write_fn *write,
                     void *arg, tkw_problem *problem) {
    return save_or_export(subject, false, names, write, arg, problem);
}

tkw_status tkwi_export(const tkwi_subject *subject, const tkw_names *names, tkw_write_fn *write,
                       void *arg, tkw_problem *problem) {
    return save_or_export(subject, true, names, write, arg, problem);
}
