#include "api/json/json.h"
#include "api/json/number_arrays.h"
#include "api/json/writer.h"
#include "tests/support/check.h"

#include <stdlib.h>

static void write_numbers(Writer *out, Random *random, size_t count, bool rows) {
    static const char *const commas[] = {",", ", ", " ,\r\n\t"};
    write_text(out, "[ ");
    for (size_t i = 0; i < count; i++) {
        double number = random_between(random, -1000, 1000);
        write_text(out, "%s", i ? commas[random_bits(random) % 3] : "");
        write_text(out, rows ? "[%.0f ,%.6f, %.8E ]" : i % 2 ? "%.0f" : "%.9g", number, number, number);
    }
    write_text(out, "]");
}

// Strings that look like keys and arrays come before arrays that span several runs.
static Bytes document(Arena *arena) {
    Writer out = {.arena = arena};
    Random random = {1};
    write_text(&out, "{\"a\\\\\": [\"b\", {\"c\\\"\": \"\\\":");
    write_numbers(&out, &random, 300, false);
    write_text(&out, "\", \"flat\" : ");
    write_numbers(&out, &random, 20000, false);
    write_text(&out, "}], \"deep\": [");
    write_numbers(&out, &random, 100, true);
    write_text(&out, "], \"mixed\": [");
    write_numbers(&out, &random, 300, false);
    write_text(&out, ", \"red\"], \"rows\":");
    write_numbers(&out, &random, 5000, true);
    write_text(&out, "}");
    return writer_bytes(&out);
}

static cJSON *parse_with_library(Bytes text, Arena *arena) {
    json_use_arena(arena);
    return cJSON_ParseWithOpts(arena_printf(arena, "%.*s", (int)text.size, (const char *)text.data), NULL,
                               true);
}

static void assert_same_tree(const cJSON *a, const cJSON *b) {
    assert_int_equal(a->type, b->type);
    assert_int_equal(a->valueint, b->valueint);
    assert_true(a->valuedouble == b->valuedouble || fabs(a->valuedouble / b->valuedouble - 1) < 1e-15);
    const cJSON *first = a->child, *last = NULL;
    for (a = a->child, b = b->child; a && b; last = a, a = a->next, b = b->next) {
        assert_true(!last || a->prev == last);
        assert_same_tree(a, b);
    }
    assert_true(!a && !b && (!first || first->prev == last));
}

TEST(long_arrays_give_the_tree_that_the_library_makes) {
    Bytes text = document(work->arena);
    TaskContext threaded = {work->arena, threads_for_test(work->arena, 3), work->isa};
    LiftedArrays lifted;
    require(json_lift_arrays(text, &threaded, &lifted));
    assert_int_equal(lifted.count, 2);
    const cJSON *ours = json_parse_in(text, "it", &threaded, &(Problem){}),
                *theirs = parse_with_library(text, work->arena);
    require(ours && theirs);
    assert_same_tree(ours, theirs);
}

TEST(a_damaged_array_fares_as_with_the_library) {
    static const char marks[] = "[]{},:\"\\ e-+.0n";
    Writer out = {.arena = work->arena};
    Random random = {2};
    write_text(&out, "{\"a\":");
    write_numbers(&out, &random, 40, true);
    write_text(&out, ",\"b\":");
    write_numbers(&out, &random, 200, false);
    write_text(&out, "}");
    int refused = 0;
    for (int round = 0; round < 500; round++) {
        uint8_t *data = arena_copy(work->arena, out.text, out.size, 1);
        data[(out.size - 4 + random_bits(&random) % (round % 2 ? out.size : 12)) % out.size] =
            marks[random_bits(&random) % strlen(marks)];
        Bytes text = {data, out.size};
        const cJSON *ours = json_parse_in(text, "it", work, &(Problem){}),
                    *theirs = parse_with_library(text, work->arena);
        require(!ours == !theirs);
        if (ours)
            assert_same_tree(ours, theirs);
        refused += !ours;
    }
    assert_in_range(refused, 100, 480);
}

TEST(a_fault_after_a_long_array_is_found_where_it_is) {
    Writer out = {.arena = work->arena};
    write_text(&out, "{\"a\": [");
    for (int i = 0; i < 999; i++)
        write_text(&out, "%d,\n", i);
    write_text(&out, "0], \"b\": ?}");
    Problem problem = {};
    assert_null(json_parse_in(writer_bytes(&out), "it", work, &problem));
    assert_non_null(strstr(problem.detail, "line 1000, column 10"));
}

TEST(numbers_are_written_short_and_read_back_the_same) {
    Writer out = {.arena = work->arena};
    write_vec3(&out, (Vec3){100000, 0.1, -2.5e-7});
    write_vec3(&out, (Vec3){0, 1e20, NAN});
    assert_string_equal(out.text, "[100000, 0.1, -2.5e-07][0, 1e+20, null]");
    Random random = {3};
    for (int i = 0; i < 1000; i++) {
        double number = random_between(&random, -1, 1) * pow(10, i % 60 - 30);
        out.size = 0;
        write_number(&out, number);
        assert_true(strtod(out.text, NULL) == number);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(long_arrays_give_the_tree_that_the_library_makes),
        cmocka_unit_test(a_damaged_array_fares_as_with_the_library),
        cmocka_unit_test(a_fault_after_a_long_array_is_found_where_it_is),
        cmocka_unit_test(numbers_are_written_short_and_read_back_the_same),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
