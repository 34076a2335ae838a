// Only compares text: nothing here opens a connection.
#include "server/fetch/url.h"

#include "tests/support/check.h"

static bool is_allowed(const char *prefix, const char *text) {
    CURLU *url = curl_url();
    bool allowed = url_follow(url, text) && url_is_allowed(url, &(Strings){.items = &prefix, .count = 1});
    curl_url_cleanup(url);
    return allowed;
}

TEST(urls_under_a_prefix_are_allowed_however_they_are_spelt) {
    const char *urls[] = {
        "https://cdn.example/models/a.glb",      "HTTPS://CDN.example:443/models/a%20b.glb?x=/../",
        "https://cdn.example/x/../models/a.glb", "https://cdn.example/%6Dodels/sub/a.glb",
        "https://cdn.example/models/a..b.glb",   "https://cdn.example/models"};
    for (size_t i = 0; i < sizeof urls / sizeof *urls; i++)
        if (!is_allowed("https://cdn.example/models", urls[i]) ||
            !is_allowed("https://cdn.example/models/", urls[i]) ||
            !is_allowed("https://cdn.example", urls[i]))
            fail_msg("%s", urls[i]);
}

TEST(urls_that_only_look_so_are_not) {
    const char *urls[] = {"http://cdn.example/models/a.glb",
                          "https://cdn.example:444/models/a.glb",
                          "https://cdn.example.other.example/models/a.glb",
                          "https://cdn.example@other.example/models/a.glb",
                          "https://user@cdn.example/models/a.glb",
                          "https://other.example/?https://cdn.example/models/",
                          "https://other.example#@cdn.example/models/",
                          "https://cdn.example/models-private/a.glb",
                          "https://cdn.example/Models/a.glb",
                          "https://cdn.example/models%2Fprivate/a.glb",
                          "https://cdn.example/models/../private/a.glb",
                          "https://cdn.example/models/%2e%2e/private/a.glb",
                          "https://cdn.example/models/..%2fprivate/a.glb",
                          "https://cdn.example/models/%252e%252e/private/a.glb",
                          "https://cdn.example/models/..;/private/a.glb",
                          "https://cdn.example/models/a\\..\\..\\private",
                          "https://cdn.example/models/a%00.glb",
                          "https://cdn.example/models /a.glb",
                          "https://cdn.example /models/a.glb",
                          "https://cdn.example/models/a b/../../private",
                          "https://cdn.example/models/.. /private",
                          "https://cdn.example/models/a.glb\r\nHost: other.example",
                          "ftp://cdn.example:443/models/a.glb",
                          "file:///models/a.glb",
                          "cdn.example/models/a.glb",
                          ""};
    for (size_t i = 0; i < sizeof urls / sizeof *urls; i++)
        if (is_allowed("https://cdn.example/models", urls[i]))
            fail_msg("%s", urls[i]);
}

TEST(characters_are_encoded_as_a_browser_encodes_them) {
    static const struct {
        const char *input, *expected;
    } CASES[] = {
        {"https://cdn.example/my models/a b.glb ", "https://cdn.example/my%20models/a%20b.glb"},
        {"https://cdn.example/my%20models/50% off+1", "https://cdn.example/my%20models/50%%20off+1"},
        {"https://cdn.example/my models/é\"<>`{}",
         "https://cdn.example/my%20models/%C3%A9%22%3C%3E%60%7B%7D"},
        {"https://cdn.example/my models/a?b={c d}&é", "https://cdn.example/my%20models/a?b={c%20d}&%C3%A9"}};
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++) {
        CURLU *url = curl_url();
        char *actual = NULL;
        require(url_follow(url, CASES[i].input) && !curl_url_get(url, CURLUPART_URL, &actual, 0));
        assert_string_equal(actual, CASES[i].expected);
        assert_true(is_allowed("https://cdn.example/my models", CASES[i].input));
        curl_free(actual);
        curl_url_cleanup(url);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(urls_under_a_prefix_are_allowed_however_they_are_spelt),
        cmocka_unit_test(urls_that_only_look_so_are_not),
        cmocka_unit_test(characters_are_encoded_as_a_browser_encodes_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
