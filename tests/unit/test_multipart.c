#include "server/service/multipart.h"

#include "tests/support/check.h"

static void assert_part(const NamedFile *part, const char *name, const char *content) {
    assert_string_equal(part->name, name);
    assert_int_equal(part->bytes.size, strlen(content));
    assert_memory_equal(part->bytes.data, content, part->bytes.size);
}

static const char FORM[] = "--xy\r\n"
                           "Content-Disposition: form-data; name=\"scene\"; filename=\"view.json\"\r\n"
                           "Content-Type: application/json\r\n\r\n"
                           "{}\r\n"
                           "--xy  \r\n"
                           "content-disposition:form-data; filename=\"a; name=b.stl\"; name=\"file\"\r\n\r\n"
                           "\r\n--xyz is content\r\n\r\n"
                           "--xy\r\n"
                           "Content-Disposition: form-data; name=bare\r\n\r\n"
                           "\r\n"
                           "--xy--";

TEST(parts_keep_their_exact_bytes_and_get_their_names) {
    Files parts = {};
    require(multipart_is(bytes_of(FORM)));
    require(multipart_parse(bytes_of(FORM), work->arena, &parts, &(Problem){}));
    require(parts.count == 3);
    assert_part(&parts.items[0], "scene", "{}");
    assert_part(&parts.items[1], "a; name=b.stl", "\r\n--xyz is content\r\n");
    assert_part(&parts.items[2], "bare", "");
}

TEST(a_form_typed_with_bare_line_feeds_keeps_a_final_carriage_return) {
    Bytes body = bytes_of("\n--b\nContent-Disposition: form-data; name=\"a\"\n\ndata\r\n--b--\nepilogue");
    Files parts = {};
    require(multipart_is(body) && multipart_parse(body, work->arena, &parts, &(Problem){}));
    require(parts.count == 1);
    assert_part(parts.items, "a", "data\r");
}

TEST(a_form_that_is_cut_off_anywhere_is_malformed) {
    size_t recognised = 0;
    for (size_t size = 0; size < strlen(FORM); size++) {
        Bytes body = {arena_copy(work->arena, FORM, size, 1), size};
        if (!multipart_is(body))
            continue;
        Problem problem = {};
        assert_false(multipart_parse(body, work->arena, &(Files){}, &problem));
        assert_int_equal(problem.kind, PROBLEM_MALFORMED);
        recognised++;
    }
    assert_true(recognised > strlen(FORM) / 2);
}

TEST(a_model_that_begins_with_dashes_is_no_form) {
    assert_false(multipart_is(bytes_of("--- exported ---\nsolid: yes\n\nfacet")));
    assert_false(multipart_is((Bytes){}));
}

static Files parse_dispositions(const char *first, const char *second, Arena *arena) {
    const char *body = arena_printf(arena,
                                    "--b\r\nContent-Disposition: form-data; %s\r\n\r\n1\r\n"
                                    "--b\r\nContent-Disposition: form-data; %s\r\n\r\n2\r\n--b--",
                                    first, second);
    Files parts = {};
    require(multipart_parse(bytes_of(body), arena, &parts, &(Problem){}) && parts.count == 2);
    return parts;
}

TEST(names_are_decoded_as_clients_encode_them) {
    static const struct {
        const char *parameters, *expected;
    } CASES[] = {{"name=\"file\"; filename=\"maps%2Fcaf%C3%A9%20%2520.png\"", "maps/café %20.png"}, // aiohttp
                 {"name=\"my\\ part.stl\"", "my part.stl"},                                         // aiohttp
                 {"name*=\"utf-8''caf%C3%A9\"; filename=\"blob\"", "café"},
                 {"name=\"file\"; filename=\"5%22 bolt.stl\"", "5\" bolt.stl"},              // browsers, curl
                 {"name=\"file\"; filename=\"5\\\" bolt\\\"\"", "5\" bolt\""},               // Go
                 {"filename=\"maps\\wood\\\"; name=\"file\"", "maps\\wood\\"},               // browsers, curl
                 {"name=file; filename=\"=?utf-8?B?w6k=?=\"; filename*=utf-8''%C3%A9", "é"}, // .NET
                 {"filename*=UTF-8'fr'%C3%A9; filename=\"e\"", "é"},
                 {"filename=\"e\"; filename*=iso-8859-1''%E9", "e"},
                 {"filename=\"100%.stl\"", "100%.stl"},
                 {"filename=\"50%face.stl\"", "50%face.stl"},
                 {"filename=\"a%00b\"", "a%00b"},
                 {"name=\"a.stl\"; filename=\"blob\"", "a.stl"},
                 {"name=\"a.stl\"; filename=\"upload\"", "a.stl"},
                 {"filename=\"upload\"", "upload"},
                 {"name=\"a.stl\"; filename=\"\"", "a.stl"},
                 {"name=", ""}};
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++)
        assert_part(parse_dispositions(CASES[i].parameters, "name=other", work->arena).items,
                    CASES[i].expected, "1");
}

TEST(decoding_keeps_distinct_names_distinct) {
    Files literal = parse_dispositions("filename=\"a%20b\"", "filename=\"a b\"", work->arena);
    assert_part(&literal.items[0], "a%20b", "1");
    assert_part(&literal.items[1], "a b", "2");
    Files encoded = parse_dispositions("filename=\"a%2520b\"", "filename=\"a%20b\"", work->arena);
    assert_part(&encoded.items[0], "a%20b", "1");
    assert_part(&encoded.items[1], "a b", "2");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parts_keep_their_exact_bytes_and_get_their_names),
        cmocka_unit_test(a_form_typed_with_bare_line_feeds_keeps_a_final_carriage_return),
        cmocka_unit_test(a_form_that_is_cut_off_anywhere_is_malformed),
        cmocka_unit_test(a_model_that_begins_with_dashes_is_no_form),
        cmocka_unit_test(names_are_decoded_as_clients_encode_them),
        cmocka_unit_test(decoding_keeps_distinct_names_distinct),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
