#include "server/http/upload.h"

#include "api/base/clock.h"

#include <inttypes.h>

enum {
    SMALL_BODY_SIZE = 64 << 10, // is exempt from the limit on all uploads together
    // A body of known length grows toward it by this factor, so at most a seventh of it is copied.
    GROWTH_FACTOR = 8,
    MIN_CAPACITY = 32 << 10,

};

bool upload_check_size(Exchange *exchange, uint64_t size) {
    const Config *config = exchange->call.tenant->config;
    if (size > config->body_mib * MIB)
        return call_fail(&exchange->call, 413,
                         "the body is larger than %" PRIu64 " MiB; --max-body raises the limit",
                         config->body_mib);
    if (size > config->memory_mib * MIB / 4 * 3)
        return call_fail(&exchange->call, 413,
                         "the body is too large for %" PRIu64 " MiB of memory; --max-memory raises the limit",
                         config->memory_mib);
    return true;
}

static void set_reserved_bytes(Exchange *exchange, size_t size) {
    client_counter_add(&exchange->server->upload_bytes, exchange->call.item.client,
                       (ptrdiff_t)(size - exchange->reserved_bytes));
    exchange->reserved_bytes = size;
}

void upload_discard(Exchange *exchange) {
    body_free(&exchange->call.body);
    set_reserved_bytes(exchange, 0);
}

static size_t get_capacity(const Exchange *exchange, size_t added) {
    const Body *body = &exchange->call.body;
    size_t capacity = exchange->content_length;
    if (!capacity || body->size + added <= body->capacity)
        return body_capacity_for(body, added, exchange->call.tenant->config->body_mib * MIB);
    while (capacity / GROWTH_FACTOR >= MAX(body->size + added, MIN_CAPACITY))
        capacity /= GROWTH_FACTOR;
    return capacity;
}

static size_t get_client_bytes(const Exchange *exchange) {
    return client_counter_get(&exchange->server->upload_bytes, exchange->call.item.client);
}

static bool is_largest_uploader(const Exchange *exchange) {
    return get_client_bytes(exchange) > exchange->server->upload_bytes.total / 2;
}

// Uploads leave half of the budget to the renders that will free them. An upload that is nearly alone may
// take more, and so may a client whose uploads are a small part of the whole.
static bool is_within_share(const Exchange *exchange) {
    size_t budget = exchange->server->config->memory_mib * MIB, total = exchange->server->upload_bytes.total;
    return exchange->reserved_bytes <= SMALL_BODY_SIZE || total <= budget / 2 ||
           total - exchange->reserved_bytes < budget / 16 ||
           (!is_largest_uploader(exchange) &&
            (total <= budget / 4 * 3 || get_client_bytes(exchange) <= budget / 8));
}

static bool suspend_for_memory(Exchange *exchange, size_t size) {
    double now = clock_seconds();
    exchange->memory_deadline =
        exchange->memory_deadline ? exchange->memory_deadline : now + CALL_MAX_MEMORY_WAIT_SECONDS;
    if (now > exchange->memory_deadline || !call_request_memory(&exchange->call, size))
        return false;
    MHD_suspend_connection(exchange->handle);
    Exchange *_Atomic *head = &exchange->server->suspended_uploads;
    exchange->next_suspended = *head;
    while (!atomic_compare_exchange_weak(head, &exchange->next_suspended, exchange)) {
    }
    return true;
}

void upload_resume_all(Server *server) {
    for (Exchange *exchange = atomic_exchange(&server->suspended_uploads, NULL), *next; exchange;
         exchange = next) {
        next = exchange->next_suspended;
        MHD_resume_connection(exchange->handle);
    }
}

bool upload_receive(Exchange *exchange, Bytes bytes) {
    Call *call = &exchange->call;
    call->holder.slow_after = clock_seconds() + SLOW_TRANSFER_SECONDS;
    size_t capacity = get_capacity(exchange, bytes.size);
    if (upload_check_size(exchange, call->body.size + bytes.size) && capacity > call->body.capacity) {
        set_reserved_bytes(exchange, capacity);
        if (!is_within_share(exchange) || !body_reserve(&call->body, &call->account, capacity)) {
            if (suspend_for_memory(exchange, capacity))
                return false;

            call_fail(call, 503,
                      "other requests hold the memory for this body (--max-memory is %" PRIu64
                      " MiB); try again",
                      exchange->server->config->memory_mib);
        }
        exchange->memory_deadline = 0;
    }
    if (call->status)
        upload_discard(exchange);
    else
        body_append(&call->body, bytes.data, bytes.size);
    return true;
}
