/* The replay against plain readings of the same trace. */
#include "harness.h"

#include "analysis/checkpoints.h"
#include "views/replay/level-plan.h"
#include "views/replay/state.h"

#include <string.h>

enum {
    WIDTH = 1200,
    HEIGHT = 700,
    N = 24, /* as in the matrix example */
};

#define TINY "L1=1K:2:64,L2=8K:4:64"

static const char *built(const char *relative)
{
    /* The ordinary build, since one with sanitisers has no recorder. */
    const char *build = g_getenv("GLIMPSES_BUILD");
    g_autofree char *path =
        g_build_filename(build ? build : harness_source_path("build"), relative, NULL);
    return g_intern_string(path);
}

static void run_command(const char *const *words)
{
    int status = 0;
    REQUIRE(g_spawn_sync(NULL, (char **)words, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL,
                         &status, NULL) &&
            status == 0);
}

static GliProfile *profile_of(const char *path, const char *model)
{
    GliTrace *trace = gli_trace_open(path, NULL);
    REQUIRE(trace);
    GliQuery query = gli_query_default(trace);
    REQUIRE(gli_cache_model_parse(&query.model, model, NULL));
    GliProfile *run = gli_profile_new(trace, &query, (GliWatch){0}, NULL);
    REQUIRE(run);
    return run;
}

static const char *record_only(const char *program, const char *function)
{
    const char *path = harness_scratch_path(function);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        run_command((const char *[]){built("glimpses"), "record", "-q", "--only", function, "-o",
                                     path, program, function, NULL});
    return path;
}

static const char *shapes_program(void)
{
    const char *path = harness_scratch_path("shapes");
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        run_command((const char *[]){"cc", "-g", "-O1", "-pthread", "-I",
                                     harness_source_path("collector"), "-o", path,
                                     harness_source_path("tests/cases/shapes.c"), NULL});
    return path;
}

/* Three threads, with misses of every cause, over several checkpoints. */
static GliProfile *busy_run_on(const char *model)
{
    const char *path = harness_scratch_path("busy");
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        run_command((const char *[]){built("glimpses"), "record", "-q", "-o", path,
                                     shapes_program(), "busy", NULL});
    GliProfile *run = profile_of(path, model);
    REQUIRE(run->to > 3 * GLI_CHECKPOINT_GAP);
    return run;
}

static GliProfile *busy_run(void)
{
    return busy_run_on("L1=4K:4:64,L2=64K:8:64:random");
}

static uint64_t anywhere(GRand *random, const GliProfile *run)
{
    return (uint64_t)g_rand_int_range(random, 0, (int)run->to);
}

/* Moments */

#define TELL(text, ...) g_string_append_printf(text, __VA_ARGS__)

static void tell_level(GString *text, const GliLevelContents *level)
{
    TELL(text, "\n%u %lx %d %d %lx:", level->current_row, level->line, level->evicted,
         level->wrote_back, level->victim);
    for (uint32_t i = 0; i < level->row_count * level->ways; i++)
        TELL(text, " %lx%c", level->lines[i].address, level->lines[i].dirty ? '*' : ' ');
}

static char *digest_at(GliStepper *stepper, uint64_t position)
{
    g_autoptr(GliMoment) moment = gli_stepper_go(stepper, position, NULL, NULL);
    REQUIRE(moment && moment->mark.position == position);
    g_autoptr(GString) text = g_string_new(NULL);
    for (const GliPlayed *each = moment->trail; each < moment->trail + moment->trail_length; each++)
        TELL(text, "%lu %lx %u %u %u ", each->position, each->address, each->level, each->function,
             each->depth);
    for (const GliMark *each = moment->marks; each < moment->marks + moment->mark_count; each++)
        TELL(text, "%lu %lx %lx %u ", each->position, each->address, each->victims[0], each->level);
    for (uint32_t i = 0; i < moment->depth; i++)
        TELL(text, "%u %lx ", moment->frames[i].function, moment->frames[i].sp);
    TELL(text, "%lx %lu %lu", moment->stack_pointer, moment->totals.misses[0],
         moment->totals.misses[1]);
    tell_level(text, &moment->levels[0]);
    tell_level(text, &moment->levels[1]);
    return g_compute_checksum_for_string(G_CHECKSUM_MD5, text->str, -1);
}

/* The reference is played from the start by a pass that has no checkpoints and no totals. */
TEST(seeking_and_stepping_back_agree_with_playing)
{
    g_autoptr(GliProfile) run = busy_run();
    g_autoptr(GliPass) plain = gli_pass_new(run->trace, gli_pass_query(run->pass));
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    REQUIRE(gli_pass_run(plain, NULL, NULL));
    for (uint64_t memory = 1; memory <= 200000; memory *= 200000) {
        g_autoptr(GliStepper) player = gli_stepper_new(plain, NULL);
        g_autoptr(GliStepper) seeker = gli_stepper_new(run->pass, NULL);
        gli_stepper_set_memory(player, memory);
        gli_stepper_set_memory(seeker, memory);
        for (uint64_t position = 0, leap = 1; position + 1 < run->to; position += leap) {
            g_autofree char *played = digest_at(player, position);
            gli_moment_free(gli_stepper_go(seeker, anywhere(random, run), NULL, NULL));
            g_autofree char *sought = digest_at(seeker, position);
            gli_moment_free(gli_stepper_go(seeker, position + 1, NULL, NULL));
            g_autofree char *stepped_back = digest_at(seeker, position);
            ASSERT_STRING(sought, played);
            ASSERT_STRING(stepped_back, played);
            leap = (uint64_t)g_rand_int_range(random, 1, g_rand_boolean(random) ? 1500 : 700000);
        }
    }
}

static GliPass *report_on(const GliProfile *run, uint64_t from, uint64_t to,
                          const GliAnalysis *analysis)
{
    GliQuery query = *gli_pass_query(run->pass);
    query.from = from;
    query.to = to;
    GliPass *pass = gli_pass_new(run->trace, &query);
    REQUIRE(gli_pass_need(pass, analysis, NULL) && gli_pass_run(pass, NULL, NULL));
    return pass;
}

TEST(the_counters_are_those_of_a_report_up_to_there)
{
    g_autoptr(GliProfile) run = busy_run();
    g_autoptr(GliStepper) stepper = gli_stepper_new(run->pass, NULL);
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    for (int i = 0; i < 6; i++) {
        uint64_t position = i ? anywhere(random, run) : run->to - 1;
        g_autoptr(GliMoment) moment = gli_stepper_go(stepper, position, NULL, NULL);
        g_autoptr(GliPass) report = report_on(run, 0, position + 1, &gli_costs_analysis);
        ASSERT_INT(moment->totals.references, gli_costs_of(report)->total.references);
        ASSERT_INT(moment->totals.misses[0], gli_costs_of(report)->total.misses[0]);
        ASSERT_INT(moment->totals.misses[1], gli_costs_of(report)->total.misses[1]);
    }
    CU_ASSERT_PTR_NULL(gli_stepper_go(stepper, run->to, NULL, NULL));
}

/* Causes */

enum {
    COURT_LEVELS = 3
};

typedef struct {
    uint64_t position;
    GliCause cause;
    uint32_t evictor;
} Verdict;

typedef struct {
    GliClassifier *classifier;
    GArray *verdicts[COURT_LEVELS][GLI_CAUSE_COUNT];
} Court;

static void classify(const GliStretch *stretch, void *data)
{
    Court *court = data;
    uint32_t positions[GLI_BATCH_REFERENCES];
    uint16_t missed[GLI_BATCH_REFERENCES];
    GliLoggedRun run = {stretch->thread, stretch->space, stretch->simulated, stretch->count,
                        stretch->levels, stretch->log,   positions,          missed};
    for (uint32_t i = 0; i < stretch->count; i++) {
        positions[i] = (uint32_t)stretch->position + i;
        if (stretch->levels[i])
            missed[run.miss_count++] = (uint16_t)i;
    }
    gli_classifier_run(court->classifier, &run);
    for (uint32_t level = 0; level < COURT_LEVELS; level++) {
        GliMissList misses = gli_classifier_misses(court->classifier, level);
        for (size_t miss = 0; miss < misses.count; miss++) {
            const uint32_t i = misses.references[miss];
            const GliReference *reference = &stretch->simulated[i];
            Verdict verdict = {stretch->position + i, gli_miss_cause(&misses, i),
                               misses.evictors[i]};
            if (reference->address % 64 + reference->size <= 64)
                g_array_append_val(court->verdicts[level][verdict.cause], verdict);
        }
    }
}

static void assert_story(GliLineStory story, Verdict verdict, uint32_t level)
{
    CU_ASSERT_TRUE(story.is_whole);
    ASSERT_STRING(gli_cause_name(story.cause), gli_cause_name(verdict.cause));
    if (level == 0 && (verdict.cause == GLI_CAUSE_CAPACITY || verdict.cause == GLI_CAUSE_CONFLICT))
        ASSERT_INT(story.culprit.position, verdict.evictor);
}

/* The classifier, which `report` uses, reads the whole run forwards and shares no code with this.
 * L2 is private, and L3 is shared and has longer lines. */
TEST(after_any_seek_a_miss_has_the_cause_and_evictor_that_a_report_gives_it)
{
    g_autoptr(GliProfile) run = busy_run_on("L1=4K:4:64,L2=16K:4:64,L3=64K:8:128:random");
    g_autoptr(GliPlayer) player = gli_player_new_without_objects(run->pass, NULL);
    g_autoptr(GliClassifier) classifier = gli_classifier_new(run->model, SIZE_MAX, false);
    g_autoptr(GPtrArray) lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    Court court = {classifier};
    for (int i = 0; i < COURT_LEVELS * GLI_CAUSE_COUNT; i++) {
        g_ptr_array_add(lists, g_array_new(FALSE, FALSE, sizeof(Verdict)));
        court.verdicts[i / GLI_CAUSE_COUNT][i % GLI_CAUSE_COUNT] = lists->pdata[i];
    }
    gli_player_set_audience(player, (GliAudience){classify, &court, true});
    REQUIRE(gli_player_play_to(player, run->to, NULL, NULL));

    g_autoptr(GliStepper) stepper = gli_stepper_new(run->pass, NULL);
    g_autoptr(GliHistorian) historian = gli_historian_new(run->model);
    g_autoptr(GRand) random = g_rand_new_with_seed(8);
    int recalled = 0;
    int far = 0;
    for (guint i = 0; i < 6 * lists->len; i++) {
        uint32_t level = i / GLI_CAUSE_COUNT % COURT_LEVELS;
        GliCause cause = i % GLI_CAUSE_COUNT;
        const GArray *verdicts = court.verdicts[level][cause];
        if (level + 1 == COURT_LEVELS && cause == GLI_CAUSE_COHERENCE)
            continue;
        REQUIRE(verdicts->len > 0);
        Verdict verdict =
            g_array_index(verdicts, Verdict, g_rand_int_range(random, 0, (int)verdicts->len));
        g_autoptr(GliMoment) moment = gli_stepper_go(stepper, verdict.position, NULL, NULL);
        GliLineStory story = gli_line_story_recall(moment, run->model, level);
        recalled += story.is_whole;
        if (story.is_whole)
            assert_story(story, verdict, level);
        GliInquest inquest = {moment->mark, level, moment->levels[level].line, UINT64_MAX};
        REQUIRE(gli_historian_tell(historian, player, &inquest, &story, NULL));
        assert_story(story, verdict, level);
        far += story.was_used && verdict.position - story.last_use.position > GLI_CHECKPOINT_GAP;
    }
    CU_ASSERT(recalled > 0 && far > 0);
}

/* Steps */

static bool is_stop(const GliProfile *run, const GliPlayed *all, uint64_t start, uint64_t at,
                    GliStop stop)
{
    if (stop == GLI_STOP_MISS)
        return all[at].level > 0;
    if (all[at].thread != all[start].thread)
        return false;
    if (stop == GLI_STOP_RETURN)
        return all[at].depth < all[start].depth;
    const GliPlayed *before = &all[at];
    while (before > all && before[-1].thread != all[at].thread)
        before--;
    if (before-- == all)
        return false;
    GliSourceLine was = gli_source_instruction_line(run->source, before->instruction);
    GliSourceLine now = gli_source_instruction_line(run->source, all[at].instruction);
    return stop == GLI_STOP_CALL ? all[at].depth > before->depth
                                 : all[at].function != before->function || now.line != was.line ||
                                       now.file != was.file;
}

TEST(each_step_ends_where_a_walk_through_all_the_references_does)
{
    g_autoptr(GliProfile) run = busy_run();
    g_autoptr(GliPlayer) player = gli_player_new_without_objects(run->pass, NULL);
    g_autofree GliPlayed *all = g_new(GliPlayed, run->to);
    REQUIRE(gli_player_play_all(player, all, run->to, NULL, NULL));
    g_autoptr(GRand) random = g_rand_new_with_seed(9);
    for (int i = 0; i < 64; i++) {
        GliGoal goal = {GLI_STOP_LINE + i % 4, i / 4 % 2};
        uint64_t start = anywhere(random, run);
        uint64_t expected = start;
        do
            expected += goal.is_backwards ? -1 : 1;
        while (expected < run->to && !is_stop(run, all, start, expected, goal.stop));
        uint64_t found = start;
        ASSERT_INT(gli_stop_find(player, run->pass, &goal, &found, NULL, NULL),
                   expected < run->to ? GLI_SEARCH_FOUND : GLI_SEARCH_EXHAUSTED);
        ASSERT_INT(found, expected < run->to ? expected : start);
    }
}

/* The view */

static GliView *view_at(GliProfile *taken, uint64_t position)
{
    g_autoptr(GliProfile) run = taken;
    g_auto(GliFocus) focus = gli_focus_on(run);
    focus.pick = gli_pick_position(position);
    GliView *view = gli_view_new(&gli_replay_view, &focus);
    gli_view_set_look(view, WIDTH, HEIGHT, gli_palette(true));
    return view;
}

static const GliScene *scene_of(GliView *view, unsigned lane)
{
    REQUIRE(gli_view_settle(view, NULL, NULL));
    return ((GliReplay *)view)->lanes[lane].scene;
}

static void assert_says(GliView *view, const char *start)
{
    REQUIRE(gli_view_settle(view, NULL, NULL));
    g_autofree char *sentence = gli_replay_sentence(view);
    sentence[MIN(strlen(sentence), strlen(start))] = '\0';
    ASSERT_STRING(sentence, start);
}

static GliView *matrix_at(uint64_t position)
{
    return view_at(profile_of(record_only(built("data/examples/matrix"), "ijk"), TINY), position);
}

TEST(the_replay_runs_to_lines_misses_and_objects_and_back)
{
    g_autoptr(GliView) view = matrix_at(N);
    /* Half way through the first sum, the next line with a reference is the one that stores it. */
    gli_replay_step(view, GLI_STOP_LINE, false);
    assert_says(view, "write c[0][0] missed L1: compulsory, the first use of its line.");
    gli_replay_run_to_reuse(view, false);
    assert_says(view, "write c[0][1]");
    gli_replay_step(view, GLI_STOP_MISS, true);
    /* A column of b is 24 lines, and L1 has 16. */
    assert_says(view, "read b[23][1] missed L1: capacity, evicted by ");
    REQUIRE(gli_replay_run_to_named(view, "matrix.c:21", NULL));
    assert_says(view, "write c[0][1]");
    CU_ASSERT_FALSE(gli_replay_run_to_named(view, "atrix.c:21", NULL));

    uint64_t position = gli_replay_position(view);
    gli_replay_step(view, GLI_STOP_CALL, false);
    assert_says(view, "write c[0][1]");
    ASSERT_INT(gli_replay_position(view), position);
    ASSERT_STRING(((GliReplay *)view)->notice, "The thread makes no later call.");
}

static GliView *shapes_at(const char *function, uint64_t position)
{
    return view_at(profile_of(record_only(shapes_program(), function), TINY), position);
}

/* Three lines take turns in one set of two ways. So each is evicted by the second after it, which
 * is the reference just before its own next one. */
TEST(a_conflict_names_its_evictor)
{
    g_autoptr(GliView) view = shapes_at("clash", 9);
    assert_says(view,
                "read rows[0][0] missed L1: conflict, evicted by rows[2][0] 1 reference ago.");
}

static void assert_shape(const char *function, const char *name, uint64_t unit, uint64_t count,
                         uint64_t columns)
{
    g_autoptr(GliView) view = shapes_at(function, 200);
    const GliSubject *subject = &scene_of(view, 0)->subjects[0];
    ASSERT_STRING(subject->wish.name, name);
    ASSERT_INT(subject->unit, unit);
    ASSERT_INT(subject->count, count);
    ASSERT_INT(subject->columns, columns);
}

TEST(objects_are_shaped_by_marker_stride_and_type)
{
    assert_shape("declared", "picture", 2, 20 * 30, 30);
    assert_shape("strided", "flat", 4, 20 * 30, 30);
    assert_shape("local", "table", 4, 20 * 30, 30);
    g_autoptr(GliView) view =
        view_at(profile_of(record_only(built("data/examples/sum"), "list"), TINY), 200);
    ASSERT_INT(scene_of(view, 0)->subjects[0].count, 256);
    ASSERT_INT(scene_of(view, 0)->subjects[0].fields->member_count, 2);
}

TEST(objects_are_pinned_hidden_and_reshaped)
{
    /* The first store to c is yet to come. */
    g_autoptr(GliView) view = matrix_at(N);
    ASSERT_INT(scene_of(view, 0)->subject_count, 2);
    GliWish wish;
    REQUIRE(gli_replay_find_object(view, "c", &wish, NULL));
    wish.is_pinned = true;
    wish.columns = 48;
    gli_replay_grant(view, wish);
    REQUIRE(gli_replay_find_object(view, "b", &wish, NULL));
    wish.is_hidden = true;
    gli_replay_grant(view, wish);
    const GliScene *scene = scene_of(view, 0);
    ASSERT_INT(scene->subject_count, 2);
    ASSERT_STRING(scene->subjects[0].wish.name, "c");
    ASSERT_INT(scene->subjects[0].columns, 48);
    ASSERT_STRING(scene->subjects[1].wish.name, "a");
}

TEST(blocks_come_and_go_in_the_address_space)
{
    /* A merge holds one block, of half its keys, and the first is of two runs of 16. */
    g_autoptr(GliView) view =
        view_at(profile_of(record_only(built("data/examples/sort"), "merging"), TINY), 0);
    ASSERT_INT(scene_of(view, 0)->bands[GLI_BAND_HEAP].bytes, 0);
    guint frames = scene_of(view, 0)->bands[GLI_BAND_STACK].tiles->len;
    REQUIRE(gli_replay_run_to_named(view, "spare", NULL));
    ASSERT_INT(scene_of(view, 0)->bands[GLI_BAND_HEAP].bytes, 16 * sizeof(long));
    CU_ASSERT(scene_of(view, 0)->bands[GLI_BAND_STACK].tiles->len > frames);
    REQUIRE(gli_replay_run_to_named(view, "insert", NULL));
    ASSERT_INT(scene_of(view, 0)->bands[GLI_BAND_HEAP].bytes, 0);
}

TEST(a_followed_thread_is_never_left)
{
    g_autoptr(GliView) view = view_at(busy_run(), 0);
    gli_replay_follow_thread(view, 3);
    gli_replay_set_speed(view, 1e6);
    uint64_t first = scene_of(view, 0)->survey.position;
    gli_replay_step(view, GLI_STOP_REFERENCE, true);
    ASSERT_INT(scene_of(view, 0)->survey.position, first);
    for (gli_replay_set_playing(view, true); gli_replay_is_playing(view);) {
        gli_replay_tick(view, 0.05);
        ASSERT_INT(scene_of(view, 0)->moment->mark.thread, 3);
    }
    CU_ASSERT(gli_replay_position(view) > first);
}

TEST(two_models_play_in_step)
{
    /* All three matrices fit in the second, so it misses each of their lines at most once. */
    g_autoptr(GliView) view = matrix_at(1000);
    gli_replay_compare(view, (char *[]){(char *)record_only(NULL, "ijk"), NULL}, "L1=32K:8:64");
    gli_replay_go(view, N * N * (2 * N + 1) - 1);
    ASSERT_INT(scene_of(view, 1)->survey.position, scene_of(view, 0)->survey.position);
    ASSERT_INT(scene_of(view, 1)->moment->totals.misses[0], 3 * N * N * sizeof(double) / 64);
    CU_ASSERT(scene_of(view, 0)->moment->totals.misses[0] >= N * N * N);
}

TEST(a_comparison_that_is_called_off_while_it_is_read_never_appears)
{
    g_autoptr(GliView) view = matrix_at(1000);
    gli_replay_compare(view, (char *[]){(char *)record_only(NULL, "ijk"), NULL}, "L1=32K:8:64");
    g_autoptr(GliJob) reading = gli_view_next_job(view);
    REQUIRE(reading->run(reading, NULL, NULL));
    gli_replay_compare(view, NULL, NULL);
    CU_ASSERT(reading->is_stale(reading, view));
    reading->deliver(reading, view);
    CU_ASSERT(!gli_replay_companion(view));
}

TEST(time_alone_changes_the_picture_only_while_a_line_travels)
{
    g_autoptr(GliView) view = matrix_at(1000);
    scene_of(view, 0);
    gli_replay_set_playing(view, true);
    CU_ASSERT(!gli_replay_tick(view, 0.5));
    ASSERT_INT(scene_of(view, 0)->survey.position, 1000 + GLI_REPLAY_USUAL_SPEED / 2);
    gli_replay_step(view, GLI_STOP_MISS, false);
    scene_of(view, 0);
    CU_ASSERT(gli_replay_tick(view, 0.1));
}

TEST(the_sets_stay_within_a_low_cache_card)
{
    g_autoptr(GliView) view = matrix_at(1000);
    const GliScene *scene = scene_of(view, 0);
    for (int height = 90; height < 300; height++) {
        GliCachePlan plan = gli_cache_plan(scene, (GliBox){0, 0, 540, height});
        for (const GliLevelPlan *level = plan.levels; level < plan.levels + 2; level++)
            CU_ASSERT(level->rows_in_bank * level->cell_height <= level->grid.height);
    }
}

TEST(the_allocators_own_variables_give_way_to_the_programs)
{
    g_autoptr(GliView) view =
        view_at(profile_of(record_only(built("data/examples/sort"), "merging"), TINY), 1500);
    const GliScene *scene = scene_of(view, 0);
    ASSERT_STRING(scene->subjects[0].wish.name, "keys");
    for (uint32_t i = 0; i < scene->subject_count; i++)
        CU_ASSERT(!g_str_equal(scene->subjects[i].wish.name, "main_arena"));
}

TEST(fields_that_a_what_if_splits_off_are_not_shown_as_cached)
{
    /* A particle is eight doubles, of which x is the first and vx the fourth. */
    GliTrace *trace =
        gli_trace_open(record_only(built("data/examples/particles"), "structs"), NULL);
    REQUIRE(trace);
    GliQuery query = gli_query_default(trace);
    static const char *changes[] = {"split:particle:x,vx", NULL};
    query.what_ifs = changes;
    REQUIRE(gli_cache_model_parse(&query.model, TINY, NULL));
    g_autoptr(GliView) view = view_at(gli_profile_new(trace, &query, (GliWatch){0}, NULL), 1500);
    const GArray *held = scene_of(view, 0)->subjects[0].held;
    CU_ASSERT(held->len >= 2 * 48);
    for (guint i = 0; i < held->len; i++) {
        const GliTouch *part = &g_array_index(held, GliTouch, i);
        CU_ASSERT(part->size == 8 && (part->offset % 64 == 0 || part->offset % 64 == 24));
    }
}

/* Also at sizes that leave the cards no room. */
TEST(any_point_of_any_frame_can_be_hovered_and_painted)
{
    g_autoptr(GliView) view = view_at(busy_run(), 0);
    g_autoptr(GRand) random = g_rand_new_with_seed(10);
    cairo_surface_t *surface = cairo_image_surface_create(CAIRO_FORMAT_RGB24, WIDTH, HEIGHT);
    cairo_t *cr = cairo_create(surface);
    GliPainter painter = gli_painter(cr, gli_palette(true), NULL);
    gli_replay_set_reach(view, 0);
    for (int i = 0; i < 40; i++) {
        if (i % 10 == 5)
            gli_replay_compare(view, (char *[]){(char *)harness_scratch_path("busy"), NULL},
                               i % 20 == 5 ? "L1=128K:full:32,L2=3M:12:128" : "L1=64:1:64");
        if (i % 10 == 9)
            gli_replay_compare(view, NULL, NULL);
        gli_view_set_look(view, g_rand_int_range(random, 296, WIDTH),
                          g_rand_int_range(random, 260, HEIGHT), gli_palette(true));
        gli_replay_set_speed(view, i % 3 ? 1 : 1e6);
        gli_replay_go(view, anywhere(random, view->focus.run));
        REQUIRE(gli_view_settle(view, NULL, NULL));
        gli_replay_tick(view, g_rand_double(random) / 2);
        for (int j = 0; j < 200; j++) {
            double x = g_rand_double(random) * view->box.width;
            double y = g_rand_double(random) * view->box.height;
            g_auto(GliHit) hit = gli_view_hit(view, x, y);
            CU_ASSERT(hit.pick.position == GLI_NOWHERE || hit.pick.position < view->focus.run->to);
            gli_replay_hover(view, x, y);
        }
        gli_view_paint(view, &painter);
        ASSERT_INT(cairo_status(cr), CAIRO_STATUS_SUCCESS);
    }
    gli_painter_clear(&painter);
    cairo_destroy(cr);
    cairo_surface_destroy(surface);
}
