// A request drawn in pieces: however they are shared out, stopped, starved or damaged.
#include "tests/support/check.h"

#include "api/output/batch.h"
#include "api/request.h"
#include "renderer/base/memo.h"
#include "renderer/base/vec.h"
#include "tests/support/scarcity.h"

#include <stdio.h>
#include <unistd.h>
#include <zip.h>

// Both kinds of light have maps that can be kept. The sphere's detail changes with the view.
static const char SCENE[] =
    "{\"output\": {\"width\": 24}, \"background\": \"white\", \"lights\": ["
    " {\"type\": \"directional\", \"direction\": [1, -2, 1], \"shadow\": {\"resolution\": 64, \"cascades\": "
    "1}},"
    " {\"type\": \"point\", \"position\": [0, 2, 0], \"shadow\": {\"resolution\": 32}}],"
    " \"objects\": [{\"shape\": \"plane\", \"scale\": 4}, {\"shape\": \"sphere\", \"position\": [1, 0.7, "
    "1]}]}";

static const Option VARIANTS[][3] = {
    {{"views", "5"}, {"pass", "color,depth,id"}, {"format", "jpeg"}},
    {{"views", "5"}, {"pass", "color,normal"}, {"format", "npy"}},
    {{"views", "5"}, {"layout", "sheet"}, {"pass", "position"}},
    {{"views", "5"}, {"layout", "animation"}, {"format", "png"}},
    {{"views", "top,iso,left,front,back"}, {"layout", "animation"}, {"format", "webp"}},
};
enum { VIEWS = 5 };

typedef struct TestHost {
    Host host;
    const TaskContext *work;
    Memo cache;
    _Atomic size_t done;
} TestHost;

static const void *cached(void *self, const Digest *key, CacheBuilder *build, void *context,
                          Problem *problem) {
    TestHost *host = self;
    const void **slot = memo_slot(&host->cache, key, sizeof *key);
    require(slot);
    return *slot = *slot ? *slot : build(context, host->work, problem);
}

static void count_progress(void *self, double share) {
    require(share >= 0 && share <= 1);
    ((TestHost *)self)->done++;
}

static const Host *host_start(TestHost *host, const TaskContext *work) {
    *host = (TestHost){{.self = host, .cached = cached, .limits = LIMITS_DEFAULT, .progress = count_progress},
                       .work = work,
                       .cache = {.arena = work->arena}};
    return &host->host;
}

static Request request_of(size_t variant) {
    return (Request){
        .body = {(const uint8_t *)SCENE, strlen(SCENE)}, .options = VARIANTS[variant], .option_count = 3};
}

static Bytes batch_of(const Request *request, const Host *host, const TaskContext *work, Span pieces) {
    Response response = {};
    require(request_render_pieces(request, host, work, pieces, &response, &(Problem){}));
    return response.body;
}

// As a job does it: from the indexes alone, with the payloads put in front afterwards.
static bool assemble(const Bytes *batches, size_t count, const TaskContext *work, Response *response,
                     Problem *problem) {
    Bytes indexes[3] = {};
    Span payloads[3];
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        BatchHeader header;
        if (batch_read_header(batches[i], &header) != BATCH_VALID ||
            header.payload_range.end > batches[i].size)
            return problem_set(problem, PROBLEM_UNAVAILABLE, "no batch");
        payloads[i] = header.payload_range;
        indexes[i] = (Bytes){batches[i].data, payloads[i].begin};
        size += payloads[i].end - payloads[i].begin;
    }
    if (!request_assemble(indexes, count, work, response, problem))
        return false;
    uint8_t *start = arena_alloc(work->arena, size + response->body.size, 1), *at = start;
    for (size_t i = 0; i < count; i++)
        at = mempcpy(at, batches[i].data + payloads[i].begin, payloads[i].end - payloads[i].begin);
    memcpy(at, response->body.data, response->body.size);
    response->body = (Bytes){start, size + response->body.size};
    return true;
}

static void assert_same(Bytes a, Bytes b) {
    require(a.size == b.size);
    assert_memory_equal(a.data, b.data, a.size);
}

TEST(the_answer_does_not_depend_on_how_pieces_are_shared_out) {
    TestHost own;
    const Host *host = host_start(&own, work);
    TaskContext other = {work->arena, threads_for_test(work->arena, 3), ISA_BASELINE};
    for (size_t variant = 0; variant < COUNT_OF(VARIANTS); variant++) {
        Request request = request_of(variant);
        Response whole = {}, joined = {};
        PieceCount pieces;
        own.done = 0;
        require(request_count_pieces(&request, host, work, &pieces, &(Problem){}) && pieces.count == VIEWS);
        require(request_render(&request, host, work, &whole, &(Problem){}) && own.done == VIEWS);
        Bytes batches[] = {batch_of(&request, host, work, (Span){0, 1}),
                           batch_of(&request, host, &other, (Span){1, 3}),
                           batch_of(&request, host, work, (Span){3, 99})};
        require(assemble(batches, COUNT_OF(batches), work, &joined, &(Problem){}));
        assert_same(whole.body, joined.body);
        assert_string_equal(whole.media_type, joined.media_type);
    }
}

TEST(only_a_long_trace_is_cut_into_bands) {
    TestHost own;
    const struct {
        const char *method, *width;
        size_t pieces;
    } cases[] = {{"raster", "4096", 1}, {"path-trace", "1024", 1}, {"path-trace", "4096", 16}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        PieceCount pieces;
        Request request = request_of(0);
        request.options = (Option[]){
            {"render.method", cases[i].method}, {"width", cases[i].width}, {"height", cases[i].width}};
        require(request_count_pieces(&request, host_start(&own, work), work, &pieces, &(Problem){}));
        assert_int_equal(pieces.count, cases[i].pieces);
    }
}

static bool is_refused(const Bytes *batches, size_t count, const TaskContext *work) {
    Problem problem = {};
    return !assemble(batches, count, work, &(Response){}, &problem) && problem.kind == PROBLEM_UNAVAILABLE;
}

TEST(batches_that_are_damaged_missing_or_mixed_up_are_refused) {
    TestHost own;
    const Host *host = host_start(&own, work);
    Request request = request_of(0), another = request_of(1);
    Bytes first = batch_of(&request, host, work, (Span){0, 2}),
          rest = batch_of(&request, host, work, (Span){2, VIEWS});
    require(is_refused(&first, 1, work) && is_refused(&first, 0, work));
    require(is_refused((Bytes[]){rest, first}, 2, work) && is_refused((Bytes[]){first, rest, rest}, 3, work));
    require(is_refused((Bytes[]){first, batch_of(&another, host, work, (Span){2, VIEWS})}, 2, work));
    Random random = {7};
    BatchHeader header;
    require(batch_read_header(first, &header) == BATCH_VALID);
    Span payload = header.payload_range; // the job verifies it as it reads it
    require(payload.end == first.size && payload.begin < payload.end);
    for (int i = 0; i < 70; i++) {
        uint8_t *copy = arena_copy(work->arena, first.data, first.size, 1);
        size_t at = i < (int)sizeof header ? (size_t)i : random_bits(&random) % payload.begin;
        copy[at] ^= 1 << i % 8;
        require(is_refused((Bytes[]){{copy, first.size}, rest}, 2, work));
        require(is_refused((Bytes[]){{first.data, at}, rest}, 2, work));
    }
}

TEST(a_stop_or_a_lack_of_memory_never_gives_a_wrong_answer) {
    TestHost own;
    const Host *host = host_start(&own, work);
    for (size_t variant = 0; variant < COUNT_OF(VARIANTS); variant++) {
        Request request = request_of(variant);
        Response whole = {};
        require(request_render(&request, host, work, &whole, &(Problem){}));
        for (int patience = 1 + (int)variant, succeeded = 0; succeeded < 2; patience += 1 + patience / 2) {
            TaskContext scarce[] = {{work->arena, threads_stopping_after(work->arena, patience), work->isa},
                                    context_with_arena(work, arena_refusing_after(work->arena, patience))};
            succeeded = 0;
            for (size_t i = 0; i < COUNT_OF(scarce); i++) {
                Response response = {};
                Problem problem = {};
                if (request_render(&request, host, &scarce[i], &response, &problem))
                    assert_same(response.body, whole.body), succeeded++;
                else
                    assert_int_equal(problem.kind, PROBLEM_INTERRUPTED);
            }
            arena_destroy(scarce[1].arena);
        }
    }
}

TEST(libzip_reads_an_archive_of_more_entries_than_16_bits_count) {
    enum { COUNT = 66000 };
    ZipEntry *entries = ARENA_ARRAY(work->arena, ZipEntry, COUNT);
    for (size_t i = 0; i < COUNT; i++) {
        const char *name = arena_printf(work->arena, "%zu", i);
        entries[i] = (ZipEntry){.packed = {(const uint8_t *)name, strlen(name)}};
        snprintf(entries[i].name, sizeof entries[i].name, "%s", name);
        require(zip_pack(&entries[i].packed, i + 1 == COUNT, work, &entries[i].facts));
    }
    Bytes file;
    require(zip_write(entries, COUNT, 0, work, &file));
    zip_t *archive =
        zip_open_from_source(zip_source_buffer_create(file.data, file.size, 0, NULL), ZIP_RDONLY, NULL);
    require(archive && zip_get_num_entries(archive, 0) == COUNT);
    char text[8] = "";
    zip_file_t *last = zip_fopen(archive, "65999", 0);
    require(last && zip_fread(last, text, sizeof text) == 5 && zip_fclose(last) == 0);
    assert_string_equal(text, "65999");
    zip_discard(archive);
}

// The large entries are holes in a file. Of the others, one begins at the first offset that 32 bits cannot
// tell.
TEST(libzip_reads_an_archive_past_4_gib) {
    Bytes word = {(const uint8_t *)"far", 3};
    ZipEntry entries[] = {{.name = "hole"}, {"edge", word, {0}}, {.name = "gap"}, {"last", word, {0}}};
    entries[0].facts.size = entries[0].packed.size = UINT32_MAX - zip_entry_size(&entries[0]);
    entries[2].facts.size = entries[2].packed.size = 3u << 30;
    require(zip_pack(&entries[1].packed, false, work, &entries[1].facts) &&
            zip_pack(&entries[3].packed, true, work, &entries[3].facts));
    uint8_t edge[64];
    Bytes rest;
    FILE *file = tmpfile();
    size_t offset = UINT32_MAX + zip_entry_size(&entries[1]) + zip_entry_size(&entries[2]);
    require(file && zip_write(entries, 4, 3, work, &rest) &&
            pwrite(fileno(file), edge, zip_put_entry(edge, &entries[1]) - edge, UINT32_MAX) > 0 &&
            pwrite(fileno(file), rest.data, rest.size, offset) == (ssize_t)rest.size);
    zip_t *archive = zip_open_from_source(zip_source_filep_create(file, 0, -1, NULL), ZIP_RDONLY, NULL);
    require(archive && zip_get_num_entries(archive, 0) == 4);
    for (size_t i = 1; i < 4; i += 2) {
        char text[8] = "";
        zip_file_t *entry = zip_fopen(archive, entries[i].name, 0);
        require(entry && zip_fread(entry, text, sizeof text) == 3 && zip_fclose(entry) == 0);
        assert_string_equal(text, "far");
    }
    zip_discard(archive);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_long_trace_is_cut_into_bands),
        cmocka_unit_test(the_answer_does_not_depend_on_how_pieces_are_shared_out),
        cmocka_unit_test(batches_that_are_damaged_missing_or_mixed_up_are_refused),
        cmocka_unit_test(a_stop_or_a_lack_of_memory_never_gives_a_wrong_answer),
        cmocka_unit_test(libzip_reads_an_archive_of_more_entries_than_16_bits_count),
        cmocka_unit_test(libzip_reads_an_archive_past_4_gib),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
