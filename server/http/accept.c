#include "server/http/accept.h"

#include "server/http/reply.h"

#include <stdlib.h>
#include <strings.h>

// How much a client wants a type, by the most specific range that covers it.
typedef struct Wish {
    double weight;
    int specificity; // 0 if no range does
} Wish;

static int specificity_of(const char *range, const char *subtype) {
    if (strncasecmp(range, "image/", 6) != 0)
        return strcmp(range, "*/*") == 0;
    return strcasecmp(range + 6, subtype) == 0 ? 3 : strcmp(range + 6, "*") == 0 ? 2 : 0;
}

static Wish wish_for(const char *subtype, const char *header, Arena *arena) {
    Wish wish = {};
    for (char *rest = arena_printf(arena, "%s", header), *words; rest;) {
        const char *range = strtok_r(strsep(&rest, ","), "; \t", &words);
        Wish stated = {1, range ? specificity_of(range, subtype) : 0};
        for (const char *word; range && (word = strtok_r(NULL, "; \t", &words));)
            if (strncasecmp(word, "q=", 2) == 0)
                stated.weight = strtod(word + 2, NULL);
        if (stated.specificity > wish.specificity)
            wish = stated;
    }
    return wish;
}

// At equal weight a type that is named wins over one under a wildcard, and after that the earlier here.
static const char *preferred_format(const char *header, Arena *arena) {
    static const char *const formats[] = {"png", "webp", "jpeg"};
    const char *best = formats[0];
    Wish most = {};
    for (size_t i = 0; header && i < COUNT_OF(formats); i++) {
        Wish wish = wish_for(formats[i], header, arena);
        if (wish.weight > most.weight ||
            (wish.weight > 0 && wish.weight == most.weight && wish.specificity > most.specificity))
            best = formats[i], most = wish;
    }
    return best;
}

void accept_begin(Exchange *exchange) {
    Call *call = &exchange->call;
    for (const Option *option = call->options; option < call->options + call->option_count; option++)
        if (strcmp(option->name, "format") == 0 || strcmp(option->name, "output.format") == 0)
            return;
    call->preferred_format = preferred_format(exchange_header(exchange, "Accept"), exchange->arena);
    reply_header(exchange, "Vary", "Accept");
}
