#include "cache/classifier.h"

#include "cache/residents.h"
#include "cache/saving.h"

#include <string.h>

enum {
    PRIVATE_LEVELS = GLI_CACHE_MAX_LEVELS - 1,
    MARK_COHERENCE = 1 << GLI_CAUSE_COHERENCE,
    MARK_BLOCK = 4 * sizeof(__m128i),
};

G_STATIC_ASSERT(GLI_MARK_FIRST_USE == 1 << GLI_CAUSE_COMPULSORY);
G_STATIC_ASSERT((int)GLI_MARK_SPARE == MARK_COHERENCE);
G_STATIC_ASSERT(GLI_MARK_BEYOND == 1 << GLI_CAUSE_CAPACITY);
G_STATIC_ASSERT((int)GLI_MAX_LOGGED_RUN <= GLI_MAX_VISITS && GLI_MAX_LOGGED_RUN % MARK_BLOCK == 0);

/* Who wrote a line of the size that is kept coherent. Runs are numbered from 1. */
typedef struct {
    uint32_t thread;
    uint32_t run;
    uint32_t earlier_run; /* the last in which any other thread did */
} Writes;

typedef struct {
    uint32_t space;
    GliResidents *first;
    GliRecency *lower[PRIVATE_LEVELS]; /* of the references that reach each level from the second */
    /* For each line, the run that last fetched it since the space has had Writes. */
    GHashTable *fetches[PRIVATE_LEVELS];
    size_t bytes;
} Thread;

/* What the last run gave in one level. */
typedef struct {
    GliMissList list;
    uint16_t references[GLI_MAX_LOGGED_RUN];
    uint8_t marks[GLI_MAX_LOGGED_RUN];
    uint32_t evictors[GLI_MAX_LOGGED_RUN];
} Verdicts;

struct GliClassifier {
    GliCacheModel model;
    uint32_t private_levels;
    uint32_t unit;
    uint32_t run;
    size_t run_length;
    GHashTable *threads;
    GHashTable *writes;
    GliRecency *shared; /* NULL if there is only one level */
    /* Follows all threads' references for the roomier levels. NULL if there is only one thread,
     * whose own history then does that too. */
    GliResidents *all_threads;
    size_t budget;
    size_t thread_bytes;
    bool forgot;

    Verdicts levels[GLI_CACHE_MAX_LEVELS];
    Verdicts of_all_threads;
    GliVisit visits[GLI_MAX_VISITS];
};

const char *gli_cause_name(GliCause cause)
{
    static const char *const NAMES[] = {"compulsory", "coherence", "capacity", "conflict"};
    return NAMES[cause];
}

static GliDepths depth_of(const GliCacheLevel *level)
{
    return (GliDepths){1, {level->sets * level->ways}};
}

uint32_t gli_roomier_lines(const GliCacheModel *model, uint32_t level)
{
    const GliCacheLevel *first = &model->levels[0];
    uint64_t lines = UINT64_C(1) << g_bit_storage(model->levels[level].size / first->line);
    return lines > GLI_MAX_DEPTH ? 0 : MAX((uint32_t)lines, first->sets * first->ways);
}

/* L1's own, and then one for each roomier level. */
static GliDepths roomier_depths(const GliCacheModel *model)
{
    GliDepths depths = depth_of(&model->levels[0]);
    for (uint32_t level = 0; level < model->level_count; level++)
        depths.lines[depths.count++] = MAX(gli_roomier_lines(model, level), depths.lines[0]);
    return depths;
}

static GliRecency *new_lower_history(const GliCacheLevel *level)
{
    GliDepths depths = depth_of(level);
    return gli_recency_new(level->line, &depths);
}

static void free_thread(void *data)
{
    Thread *thread = data;
    gli_residents_free(thread->first);
    for (size_t level = 0; level < PRIVATE_LEVELS; level++) {
        g_clear_pointer(&thread->lower[level], gli_recency_free);
        g_clear_pointer(&thread->fetches[level], g_hash_table_unref);
    }
    g_free(thread);
}

GliClassifier *gli_classifier_new(const GliCacheModel *model, size_t budget, bool has_one_thread)
{
    GliClassifier *classifier = g_new0(GliClassifier, 1);
    classifier->model = *model;
    classifier->private_levels = gli_cache_model_private_levels(model);
    classifier->unit = gli_cache_model_coherence_unit(model);
    classifier->threads = g_hash_table_new_full(NULL, NULL, NULL, free_thread);
    classifier->writes = gli_line_tables_new();
    classifier->budget = budget;
    if (model->level_count > 1)
        classifier->shared = new_lower_history(&model->levels[model->level_count - 1]);
    if (!has_one_thread) {
        GliDepths depths = roomier_depths(model);
        classifier->all_threads = gli_residents_new(&model->levels[0], &depths);
    }
    return classifier;
}

void gli_classifier_free(GliClassifier *classifier)
{
    if (!classifier)
        return;
    g_hash_table_unref(classifier->threads);
    g_hash_table_unref(classifier->writes);
    g_clear_pointer(&classifier->shared, gli_recency_free);
    g_clear_pointer(&classifier->all_threads, gli_residents_free);
    g_free(classifier);
}

void gli_classifier_end_thread(GliClassifier *classifier, uint32_t thread)
{
    const Thread *ended = g_hash_table_lookup(classifier->threads, GUINT_TO_POINTER(thread));
    classifier->thread_bytes -= ended ? ended->bytes : 0;
    g_hash_table_remove(classifier->threads, GUINT_TO_POINTER(thread));
}

void gli_classifier_end_space(GliClassifier *classifier, uint32_t space)
{
    g_hash_table_remove(classifier->writes, GUINT_TO_POINTER(space));
    if (classifier->shared)
        gli_recency_end_space(classifier->shared, space);
    if (classifier->all_threads)
        gli_residents_end_space(classifier->all_threads, space);
}

bool gli_classifier_forgot(const GliClassifier *classifier)
{
    return classifier->forgot;
}

GliMissList gli_classifier_misses(const GliClassifier *classifier, uint32_t level)
{
    return classifier->levels[level].list;
}

/* The marks are 0 up to the end of their last block. */
static uint32_t count_marks(const uint8_t *marks, size_t count, uint8_t mark)
{
    const __m128i wanted = _mm_set1_epi8((char)mark);
    __m128i sums = _mm_setzero_si128();

    for (size_t first = 0; first < count; first += MARK_BLOCK) {
#pragma GCC unroll 4
        for (size_t i = 0; i < MARK_BLOCK; i += sizeof(__m128i)) {
            __m128i some = _mm_loadu_si128((const __m128i *)(marks + first + i));
            sums =
                _mm_add_epi64(sums, _mm_sad_epu8(_mm_and_si128(some, wanted), _mm_setzero_si128()));
        }
    }
    return (uint32_t)_mm_cvtsi128_si32(_mm_add_epi64(sums, _mm_unpackhi_epi64(sums, sums))) / mark;
}

uint32_t gli_classifier_roomier_misses(const GliClassifier *classifier, uint32_t level,
                                       const uint8_t *mask)
{
    const Verdicts *verdicts =
        classifier->all_threads ? &classifier->of_all_threads : &classifier->levels[0];
    const uint8_t mark = GLI_MARK_BEYOND << (level + 1);
    uint32_t count = 0;

    if (!mask)
        return count_marks(verdicts->marks, classifier->run_length, mark);
    for (size_t i = 0; i < classifier->run_length; i++)
        count += mask[i] & ((verdicts->marks[i] & mark) != 0);
    return count;
}

static Thread *thread_of(GliClassifier *classifier, uint32_t number, uint32_t space)
{
    Thread *thread = g_hash_table_lookup(classifier->threads, GUINT_TO_POINTER(number));
    if (thread && thread->space == space)
        return thread;
    gli_classifier_end_thread(classifier, number);

    const GliCacheModel *model = &classifier->model;
    GliDepths depths =
        classifier->all_threads ? depth_of(&model->levels[0]) : roomier_depths(model);
    thread = g_new0(Thread, 1);
    thread->space = space;
    thread->first = gli_residents_new(&model->levels[0], &depths);
    for (uint32_t level = 0; level < classifier->private_levels; level++) {
        thread->lower[level] = level ? new_lower_history(&model->levels[level]) : NULL;
        thread->fetches[level] = gli_line_tables_new();
    }
    g_hash_table_insert(classifier->threads, GUINT_TO_POINTER(number), thread);
    return thread;
}

/* Coherence */

static void note_claim(const GliClassifier *classifier, Writes *writes, uint32_t thread)
{
    if (writes->thread != thread)
        writes->earlier_run = writes->run;
    writes->thread = thread;
    writes->run = classifier->run;
}

/* After another thread's write, this thread's next use of the line is sure to fetch it. So a write
 * since the last fetch is also a write since the last use. */
static bool written_since(const Writes *writes, uint32_t thread, uint32_t fetched)
{
    return writes && (writes->thread == thread ? writes->earlier_run : writes->run) > fetched;
}

static void find_coherence_misses(GliClassifier *classifier, const Thread *thread,
                                  const GliLoggedRun *run)
{
    const GliCacheChange *end = run->log->changes + run->log->change_count;
    GliLineTable *writes = g_hash_table_lookup(classifier->writes, GUINT_TO_POINTER(run->space));
    GliLineTable *fetches[PRIVATE_LEVELS] = {NULL};

    for (const GliCacheChange *change = run->log->changes; change < end; change++) {
        const uint32_t level = change->level;
        if (change->kind == GLI_CHANGE_CLAIM) {
            if (!writes)
                writes = gli_line_tables_get(classifier->writes, run->space, classifier->unit,
                                             sizeof(Writes));
            note_claim(classifier, gli_line_table_cell(writes, change->line, sizeof(Writes)),
                       run->thread);
        } else if (writes && gli_change_is_fetch(change) && level < classifier->private_levels) {
            if (!fetches[level])
                fetches[level] =
                    gli_line_tables_get(thread->fetches[level], run->space,
                                        classifier->model.levels[level].line, sizeof(uint32_t));
            uint32_t *fetched = gli_line_table_cell(fetches[level], change->line, sizeof *fetched);
            if (written_since(gli_line_table_peek(writes, change->line), run->thread, *fetched))
                classifier->levels[level].marks[change->reference] |= MARK_COHERENCE;
            *fetched = classifier->run;
        }
    }
}

/* The lower levels */

static GliRecency *history_of(const GliClassifier *classifier, const Thread *thread, uint32_t level)
{
    return level < classifier->private_levels ? thread->lower[level] : classifier->shared;
}

/* Lists the level's misses, with their evictors. */
static void follow_fetches(GliClassifier *classifier, GliRecency *history, const GliLoggedRun *run,
                           uint32_t level)
{
    const GliCacheChange *end = run->log->changes + run->log->change_count;
    GliLineTable *lines = gli_recency_lines(history, run->space);
    Verdicts *verdicts = &classifier->levels[level];
    uint32_t last = UINT32_MAX;

    for (const GliCacheChange *change = run->log->changes; change < end; change++) {
        if (change->level != level || !gli_change_is_fetch(change))
            continue;
        GliLineTable *victims = change->victim_space == run->space
                                    ? lines
                                    : gli_recency_known_lines(history, change->victim_space);
        if (change->kind == GLI_CHANGE_REPLACE && victims) {
            GliLineHistory *victim = gli_line_table_cell(victims, change->victim, sizeof *victim);
            victim->evictor = run->labels[change->reference];
        }
        if (change->reference == last)
            continue;
        const GliLineHistory *line = gli_line_table_cell(lines, change->line, sizeof *line);
        last = change->reference;
        verdicts->evictors[last] = line->evictor;
        verdicts->references[verdicts->list.count++] = (uint16_t)last;
    }
}

static void visit_lines(GliRecency *history, const GliLoggedRun *run, uint32_t index, uint32_t line,
                        uint8_t *marks)
{
    GliLineTable *table = gli_recency_lines(history, run->space);
    GliLineRange lines =
        gli_line_range(run->references[index].address, run->references[index].size, line);

    for (uint32_t i = 0; i < lines.count; i++) {
        GliVisit visit = {
            gli_line_table_cell(table, lines.first + (uint64_t)i * line, sizeof *visit.line),
            index};
        gli_recency_make_room(history);
        gli_recency_visit(history, &visit, 1, marks);
    }
}

/* Takes the references that missed in the level above. */
static void visit_arrivals(GliClassifier *classifier, GliRecency *history, const GliLoggedRun *run,
                           uint32_t level)
{
    const GliMissList *above = &classifier->levels[level - 1].list;
    const uint16_t *next = above->references;
    const uint16_t *end = next + above->count;
    const GliReference *references = run->references;
    const uint32_t line = classifier->model.levels[level].line;
    GliLineTable *table = gli_recency_lines(history, run->space);
    uint8_t *marks = classifier->levels[level].marks;

    while (next < end) {
        GliLineView lines = gli_line_table_view(table);
        GliVisit *visit = classifier->visits;
        for (; next < end; next++, visit++) {
            const GliReference *reference = &references[*next];
            if (GLI_UNLIKELY(gli_spans_lines(reference->address, reference->size, line)))
                break;
            visit->line = gli_line_view_cell(&lines, reference->address, sizeof *visit->line);
            visit->reference = *next;
            __builtin_prefetch(visit->line);
        }
        gli_recency_make_room(history);
        gli_recency_visit(history, classifier->visits, (size_t)(visit - classifier->visits), marks);
        if (next < end)
            visit_lines(history, run, *next++, line, marks);
    }
}

static void keep_to_budget(GliClassifier *classifier, Thread *thread, uint32_t number)
{
    classifier->thread_bytes -= thread->bytes;
    thread->bytes = gli_residents_bytes(thread->first);
    for (uint32_t level = 0; level < classifier->private_levels; level++) {
        thread->bytes += gli_line_tables_bytes(thread->fetches[level]) +
                         (level ? gli_recency_bytes(thread->lower[level]) : 0);
    }
    classifier->thread_bytes += thread->bytes;

    size_t thread_count = g_hash_table_size(classifier->threads);
    if (classifier->thread_bytes - thread->bytes > classifier->budget &&
        thread->bytes >= classifier->thread_bytes / thread_count) {
        gli_classifier_end_thread(classifier, number);
        classifier->forgot = true;
    }
}

static void clear_verdicts(Verdicts *verdicts, size_t count)
{
    verdicts->list = (GliMissList){verdicts->references, 0, verdicts->marks, verdicts->evictors};
    memset(verdicts->marks, 0, (count + MARK_BLOCK - 1) / MARK_BLOCK * MARK_BLOCK);
}

/* What only a run with several threads needs. */
static void follow_threads(GliClassifier *classifier, Thread *thread, const GliLoggedRun *run)
{
    Verdicts *verdicts = &classifier->of_all_threads;

    clear_verdicts(verdicts, run->count);
    gli_residents_run(classifier->all_threads, run, verdicts->marks, verdicts->evictors);
    find_coherence_misses(classifier, thread, run);
    keep_to_budget(classifier, thread, run->thread);
}

void gli_classifier_run(GliClassifier *classifier, const GliLoggedRun *run)
{
    g_assert(run->count <= GLI_MAX_LOGGED_RUN);
    classifier->run_length = run->count;
    for (uint32_t level = 0; level < classifier->model.level_count; level++)
        clear_verdicts(&classifier->levels[level], run->count);
    if (run->count == 0)
        return;
    classifier->run++;

    Thread *thread = thread_of(classifier, run->thread, run->space);
    Verdicts *first = &classifier->levels[0];
    first->list.references = run->misses;
    first->list.count = run->miss_count;
    gli_residents_run(thread->first, run, first->marks, first->evictors);
    for (uint32_t level = 1; level < classifier->model.level_count; level++) {
        GliRecency *history = history_of(classifier, thread, level);
        visit_arrivals(classifier, history, run, level);
        if (run->log->lower_fetches)
            follow_fetches(classifier, history, run, level);
    }
    if (classifier->all_threads)
        follow_threads(classifier, thread, run);
}

static void save_thread(const GliClassifier *classifier, const Thread *thread, GString *saved)
{
    gli_residents_save(thread->first, saved);
    for (uint32_t level = 0; level < classifier->private_levels; level++) {
        if (level > 0)
            gli_recency_save(thread->lower[level], saved);
        gli_line_tables_save(thread->fetches[level], saved);
    }
}

static void restore_thread(const GliClassifier *classifier, const Thread *thread, const char **next)
{
    gli_residents_restore(thread->first, next);
    for (uint32_t level = 0; level < classifier->private_levels; level++) {
        if (level > 0)
            gli_recency_restore(thread->lower[level], next);
        gli_line_tables_restore(thread->fetches[level], next);
    }
}

GBytes *gli_classifier_save(GliClassifier *classifier)
{
    GString *saved = g_string_new(NULL);
    GLI_SAVE(saved, classifier->run);
    GLI_SAVE(saved, classifier->forgot);
    gli_line_tables_save(classifier->writes, saved);
    if (classifier->shared)
        gli_recency_save(classifier->shared, saved);
    if (classifier->all_threads)
        gli_residents_save(classifier->all_threads, saved);

    GHashTableIter threads;
    g_hash_table_iter_init(&threads, classifier->threads);
    for (void *key, *value; g_hash_table_iter_next(&threads, &key, &value);) {
        const Thread *thread = value;
        uint32_t number = GPOINTER_TO_UINT(key);
        GLI_SAVE(saved, number);
        GLI_SAVE(saved, thread->space);
        save_thread(classifier, thread, saved);
    }
    return g_string_free_to_bytes(saved);
}

void gli_classifier_restore(GliClassifier *classifier, GBytes *saved)
{
    const char *next = g_bytes_get_data(saved, NULL);
    const char *end = next + g_bytes_get_size(saved);
    GLI_RESTORE(&next, classifier->run);
    GLI_RESTORE(&next, classifier->forgot);
    gli_line_tables_restore(classifier->writes, &next);
    if (classifier->shared)
        gli_recency_restore(classifier->shared, &next);
    if (classifier->all_threads)
        gli_residents_restore(classifier->all_threads, &next);
    while (next < end) {
        uint32_t number;
        uint32_t space;
        GLI_RESTORE(&next, number);
        GLI_RESTORE(&next, space);
        restore_thread(classifier, thread_of(classifier, number, space), &next);
    }
}
