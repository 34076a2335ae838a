#include "server/service/file_contents.h"
#include "tests/support/check.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

constexpr size_t FILE_SIZE = 1 << 20;
constexpr size_t TRUNCATED_SIZE = 100;

// Returns a file of FILE_SIZE bytes whose last byte is 'x'.
static FILE *create_file(struct stat *status) {
    FILE *file = tmpfile();
    require(file && pwrite(fileno(file), "x", 1, FILE_SIZE - 1) == 1 && fstat(fileno(file), status) == 0);
    return file;
}

TEST(a_copy_is_charged_to_the_budget_and_detects_truncation) {
    static const struct {
        size_t memory_limit, size_at_load;
        int error;
        bool is_changed;
    } CASES[] = {{4 * FILE_SIZE, FILE_SIZE, 0, false},
                 {4 * FILE_SIZE, TRUNCATED_SIZE, 0, true},
                 {FILE_SIZE / 2, FILE_SIZE, ENOMEM, false}};
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++) {
        Account account = {.memory = memory_create(CASES[i].memory_limit)};
        struct stat status;
        FILE *file = create_file(&status);
        FileContents contents;
        require(CASES[i].size_at_load == FILE_SIZE || ftruncate(fileno(file), CASES[i].size_at_load) == 0);
        assert_int_equal(file_contents_load(&contents, fileno(file), &status, &account, NULL),
                         CASES[i].error);
        assert_int_equal(contents.is_changed, CASES[i].is_changed);
        require(ftruncate(fileno(file), 0) == 0);
        if (!CASES[i].error && !CASES[i].is_changed)
            assert_int_equal(contents.bytes.data[FILE_SIZE - 1], 'x');
        file_contents_release(&contents);
        assert_int_equal(memory_usage(account.memory).used, 0);
        memory_destroy(account.memory);
        fclose(file);
    }
}

TEST(a_truncated_mapping_reads_as_zeros_and_stops_only_its_reader) {
    file_contents_enable_mapping();
    FILE *files[2];
    FileContents contents[2];
    WorkItem readers[2] = {};
    for (size_t i = 0; i < 2; i++) {
        struct stat status;
        files[i] = create_file(&status);
        require(file_contents_load(&contents[i], fileno(files[i]), &status, NULL, &readers[i]) == 0);
    }
    require(ftruncate(fileno(files[0]), TRUNCATED_SIZE) == 0);
    for (size_t i = 0; i < 2; i++) {
        assert_int_equal(contents[i].bytes.data[FILE_SIZE - 1], i == 0 ? 0 : 'x');
        assert_int_equal(contents[i].is_changed, i == 0);
        assert_int_equal(readers[i].end, i == 0 ? ITEM_ABANDONED : ITEM_NOT_STOPPED);
        file_contents_release(&contents[i]);
        fclose(files[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_copy_is_charged_to_the_budget_and_detects_truncation),
        cmocka_unit_test(
            a_truncated_mapping_reads_as_zeros_and_stops_only_its_reader), // last: mapping stays enabled
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
