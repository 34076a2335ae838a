// Only turns variables into URLs: nothing here opens a connection.
#include "renderer/base/vec.h"
#include "server/store/bucket_address.h"
#include "server/store/credential_source.h"

#include "tests/support/check.h"

#include <stdlib.h>
#include <string.h>

// Replaces the environment by `assignments`, which are NAME=VALUE separated by spaces.
static void set_environment(const char *assignments, Arena *arena) {
    clearenv();
    for (char *rest = arena_printf(arena, "%s", assignments), *value;
         (value = strsep(&rest, " ")) && *value;) {
        const char *name = strsep(&value, "=");
        require(value && setenv(name, value, true) == 0);
    }
}

#define VIRTUAL_STYLE "AWS_S3_ADDRESSING_STYLE=virtual "

TEST(s3_urls_become_a_bucket_url_and_a_prefix) {
    static const struct {
        const char *environment, *url, *expected_url, *expected_prefix; // NULL: rejected
    } CASES[] = {
        {"", "s3://shop", "https://shop.s3.us-east-1.amazonaws.com", ""},
        {"AWS_REGION=eu-west-1", "s3://shop/a/b", "https://shop.s3.eu-west-1.amazonaws.com", "a/b/"},
        {"AWS_DEFAULT_REGION=cn-north-1", "s3://shop/", "https://shop.s3.cn-north-1.amazonaws.com.cn", ""},
        {"", "s3://shop.example/a", "https://s3.us-east-1.amazonaws.com/shop.example", "a/"},
        {"", "s3://Old_Shop", "https://s3.us-east-1.amazonaws.com/Old_Shop", ""},
        {"AWS_S3_ADDRESSING_STYLE=path", "s3://shop", "https://s3.us-east-1.amazonaws.com/shop", ""},
        {"AWS_ENDPOINT_URL=http://s3.example:9000/", "s3://shop/a/", "http://s3.example:9000/shop", "a/"},
        {VIRTUAL_STYLE "AWS_ENDPOINT_URL_S3=https://s3.example/", "s3://shop/a", "https://shop.s3.example",
         "a/"},
        {VIRTUAL_STYLE, "https://shop.s3.example", "https://shop.s3.example", ""},
        {"", "https://my.s3.example/shop/a", "https://my.s3.example/shop", "a/"},
        {"", "https://s3.eu-west-1.amazonaws.com/shop/a", "https://s3.eu-west-1.amazonaws.com/shop", "a/"},
        {"", "https://shop.s3.eu-west-1.amazonaws.com/a", "https://shop.s3.eu-west-1.amazonaws.com", "a/"},
        {"", "https://shop.s3.amazonaws.com/", "https://shop.s3.amazonaws.com", ""},
        {"", "https://bucket.vpce-1.s3.eu-west-1.vpce.amazonaws.com/shop",
         "https://bucket.vpce-1.s3.eu-west-1.vpce.amazonaws.com/shop", ""},
        {"", "https://s3.example/", NULL, NULL},
        {"", "s3://", NULL, NULL},
        {"", "s3://shop/../a", NULL, NULL},
        {VIRTUAL_STYLE, "s3://user@shop", NULL, NULL},
        {"AWS_ENDPOINT_URL=s3.example", "s3://shop", NULL, NULL},
        {"AWS_S3_ADDRESSING_STYLE=host", "s3://shop", NULL, NULL}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        set_environment(CASES[i].environment, work->arena);
        BucketAddress address;
        Problem problem = {};
        bool is_parsed = bucket_address_parse(CASES[i].url, work->arena, &address, &problem);
        if (problem.kind != (CASES[i].expected_url ? PROBLEM_NONE : PROBLEM_INVALID))
            fail_msg("%s: %s", CASES[i].url, problem.detail);
        if (is_parsed) {
            assert_string_equal(address.url, CASES[i].expected_url);
            assert_string_equal(address.prefix, CASES[i].expected_prefix);
        }
    }
}

#define RELATIVE_URI "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI="
#define FULL_URI "AWS_CONTAINER_CREDENTIALS_FULL_URI="
#define WEB_IDENTITY "AWS_WEB_IDENTITY_TOKEN_FILE=token AWS_ROLE_ARN=role "

TEST(the_first_configured_credential_source_is_selected) {
    static const struct {
        const char *environment, *expected_url; // "": static; NULL: rejected
    } CASES[] = {{"", ""},
                 {WEB_IDENTITY "AWS_ACCESS_KEY_ID=id AWS_SECRET_ACCESS_KEY=secret", ""},
                 {WEB_IDENTITY RELATIVE_URI "/a AWS_REGION=eu-west-1", "https://sts.eu-west-1.amazonaws.com"},
                 {WEB_IDENTITY "AWS_ENDPOINT_URL=https://a.example", "https://a.example"},
                 {RELATIVE_URI "/v2/a " FULL_URI "https://a.example", "http://169.254.170.2/v2/a"},
                 {FULL_URI "http://169.254.170.23/v1", "http://169.254.170.23/v1"},
                 {FULL_URI "http://[fd00:ec2::23]/v1", "http://[fd00:ec2::23]/v1"},
                 {FULL_URI "https://a.example/v1", "https://a.example/v1"},
                 {FULL_URI "http://a.example/v1", NULL},
                 {FULL_URI "http://127.0.0.1.example/v1", NULL},
                 {FULL_URI "http://localhost@a.example/v1", NULL},
                 {RELATIVE_URI ".example/v1", NULL},
                 {"AWS_WEB_IDENTITY_TOKEN_FILE=token", NULL},
                 {"AWS_ACCESS_KEY_ID=id", NULL}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        set_environment(CASES[i].environment, work->arena);
        CredentialSource source;
        Problem problem = {};
        bool is_selected = credential_source_select(work->arena, &source, &problem);
        if (problem.kind != (CASES[i].expected_url ? PROBLEM_NONE : PROBLEM_INVALID))
            fail_msg("%s: %s", CASES[i].environment, problem.detail);
        if (is_selected)
            assert_string_equal(source.kind == CREDENTIALS_STATIC ? "" : source.url, CASES[i].expected_url);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(s3_urls_become_a_bucket_url_and_a_prefix),
        cmocka_unit_test(the_first_configured_credential_source_is_selected),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
