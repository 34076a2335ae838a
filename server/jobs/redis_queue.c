// The queue in Redis 6.2 or later, or Valkey. Each operation is one script, so it is atomic. Repeating one at
// worst counts a retry twice. Keys begin with "rasterd:", or "rasterd:tenant:NAME:".
//
// tasks:LANE  a stream with an entry for each task, read by the group "replicas". A claim is a pending
//             entry, whose idle time its holder keeps low. A job's last task takes over the entry ("heir")
//             of the task that completes the others, and so does not wait behind newer jobs.
// tasks       the same for jobs that version 0.1.0 accepted
// lanes       the suffixes (":LANE") of the streams, sorted by the time of their latest claim
// open        the set of jobs that have yet to end; open:LANE is its subset for one lane
// job:ID      a hash: the spec ("ticket") and the tasks' state, and in the end only the result ("outcome")
#include "server/jobs/queue.h"

#include "server/config/tenants.h"
#include "server/runtime/client.h"

#include <math.h>
#include <stdlib.h>

// A script's first argument is the job, if it is about one.
#define SCRIPT(text)                                                                                         \
    "local call, open, id = redis.call, KEYS[2], ARGV[1]\n"                                                  \
    "local prefix, lane = open:sub(1, -5), ':' .. id:sub(17, 20)\n"                                          \
    "local job, lanes, stream = prefix .. 'job:' .. id, prefix .. 'lanes', KEYS[1] .. lane\n"                \
    "local function get(field) return call('HGET', job, field) end\n"                                        \
    "local function drop(entry) call('XACK', stream, 'replicas', entry) call('XDEL', stream, entry) end\n"   \
    "local function hold(entry, idle)\n"                                                                     \
    "  call('XCLAIM', stream, 'replicas', 'any', 0, entry, 'JUSTID', 'IDLE', math.max(math.floor(idle), "    \
    "0))\n"                                                                                                  \
    "end\n"                                                                                                  \
    "local function now() local time = call('TIME') return time[1] * 1e3 + time[2] / 1e3 end\n" text
// At maxmemory, Redis rejects a script only if its first write needs memory. Accepted jobs must go on.
#define LIFT_MEMORY_LIMIT "call('DEL', prefix .. 'none')\n"

// Runs a script with `job_text` and then the arguments in hiredis's `format`.
#define EVALUATE(queue, reply, script, job_text, format, ...)                                                \
    redis_execute(get_redis(queue)->client, reply, "EVAL %s 2 %stasks %sopen %s" format, script,             \
                  get_redis(queue)->prefix, get_redis(queue)->prefix, job_text __VA_OPT__(, ) __VA_ARGS__)

// The admission rule is that of client_may_take_slot.
static const char ADD[] = SCRIPT(
    "local spec, tasks, free = ARGV[2], tonumber(ARGV[3]), ARGV[4] - call('SCARD', open)\n"
    "if call('EXISTS', job) == 1 then return 1 end\n"
    "if call('SCARD', open .. lane) >= ARGV[5] * free then return false end\n"
    "call('HSET', job, 'ticket', spec, 'tasks', tasks, 'left', tasks - 1)\n"
    "if call('EXISTS', stream) == 0 then call('XGROUP', 'CREATE', stream, 'replicas', 0, 'MKSTREAM') end\n"
    "call('SADD', open, id)\n"
    "call('SADD', open .. lane, id)\n"
    "call('ZADD', lanes, 'NX', 0, lane)\n"
    "for task = 0, math.max(tasks - 2, 0) do call('XADD', stream, '*', 'job', id, 'task', task) end\n"
    "return 1");

static const char CLAIM[] = SCRIPT(
    LIFT_MEMORY_LIMIT
    "local lease, excluded = tonumber(ARGV[2]), ARGV[3]\n"
    "local function claim_from(suffix)\n"
    "  for _ = 1, 1000 do\n"
    "    local lapsed = call('XPENDING', stream, 'replicas', 'IDLE', lease, '-', '+', 1)[1]\n"
    "    local found\n"
    "    if lapsed then\n"
    "      found = call('XCLAIM', stream, 'replicas', 'any', 0, lapsed[1])[1]\n"
    "    else\n"
    "      found = call('XREADGROUP', 'GROUP', 'replicas', 'any', 'COUNT', 1, 'STREAMS', stream, '>')\n"
    "      if not found then return end\n"
    "      found = found[1][2][1]\n"
    "    end\n"
    "    local entry = found and found[1] or lapsed[1]\n"
    "    id = found and found[2][2] or ''\n"
    "    job = prefix .. 'job:' .. id\n"
    "    if get('ticket') then\n"
    "      local task = get('heir') == entry and get('tasks') - 1 or found[2][4]\n"
    "      local delay = (get('not_before:' .. task) or 0) - now()\n"
    "      if delay < 1 then\n"
    "        local attempts = call('HINCRBY', job, 'attempts:' .. task, 1)\n"
    "        call('HSETNX', job, 'progress', 0)\n"
    "        call('ZADD', lanes, 'XX', now(), suffix)\n"
    "        return {id, entry, get('ticket'), task, get('tasks'), attempts, get('seconds'), get('retries:' "
    ".. task), suffix}\n"
    "      end\n"
    "      hold(entry, lease - delay)\n"
    "    else\n"
    "      drop(entry)\n"
    "    end\n"
    "  end\n"
    "end\n"
    "local suffixes = call('ZRANGE', lanes, 0, -1)\n"
    "if call('EXISTS', KEYS[1]) == 1 then table.insert(suffixes, '') end\n"
    "for _, suffix in ipairs(suffixes) do\n"
    "  stream = KEYS[1] .. suffix\n"
    "  if call('XLEN', stream) == 0 then\n"
    "    call('DEL', stream)\n"
    "    call('ZREM', lanes, suffix)\n"
    "  elseif not excluded:find(suffix, 1, true) or suffix == '' then\n"
    "    local claim = claim_from(suffix)\n"
    "    if claim then return claim end\n"
    "  end\n"
    "end\n"
    "return false");

// An entry is missing if its job was lost and restored; that job's tasks have new entries.
static const char REPORT[] =
    SCRIPT(LIFT_MEMORY_LIMIT
           "local report, suffix, entry, task, progress, seconds, lease, delay = unpack(ARGV, 2)\n"
           "stream = KEYS[1] .. suffix\n"
           "if get('complete:' .. task) then return 1 end\n"
           "if not call('XRANGE', stream, entry, entry)[1] then return false end\n"
           "if not get('ticket') then\n"
           "  drop(entry)\n"
           "  return false\n"
           "end\n"
           "local gain = progress - (get('progress:' .. task) or 0)\n"
           "if gain > 0 then\n"
           "  call('HSET', job, 'progress:' .. task, progress)\n"
           "  call('HINCRBYFLOAT', job, 'progress', gain)\n"
           "end\n"
           "if report == 'progress' then\n"
           "  hold(entry, 0)\n"
           "elseif report == 'complete' then\n"
           "  call('HSET', job, 'complete:' .. task, 1)\n"
           "  call('HINCRBYFLOAT', job, 'seconds', seconds)\n"
           "  if call('HINCRBY', job, 'left', -1) == 0 then\n"
           "    call('HSET', job, 'heir', entry)\n"
           "    hold(entry, now() - 1)\n"
           "  else\n"
           "    drop(entry)\n"
           "  end\n"
           "else\n"
           "  call('HSET', job, 'attempts:' .. task, math.max((get('attempts:' .. task) or 0) - 1, 0))\n"
           "  if report == 'postponed' then call('HINCRBY', job, 'retries:' .. task, 1) end\n"
           "  call('HSET', job, 'not_before:' .. task, now() + delay)\n"
           "  hold(entry, delay + 0 > 0 and lease - delay or now() - 1)\n"
           "end\n"
           "return 1");

static const char END[] = SCRIPT(LIFT_MEMORY_LIMIT "if call('SREM', open, id) == 1 then\n"
                                                   "  call('SREM', open .. lane, id)\n"
                                                   "  call('DEL', job)\n"
                                                   "  call('HSET', job, 'outcome', ARGV[2])\n"
                                                   "  call('PEXPIRE', job, ARGV[3])\n"
                                                   "end\n"
                                                   "return 1");

static const char LIST_SPECS[] =
    SCRIPT("local specs = {}\n"
           "for index, member in ipairs(call('SMEMBERS', open)) do\n"
           "  specs[index] = call('HGET', prefix .. 'job:' .. member, 'ticket')\n"
           "end\n"
           "return specs");

typedef struct RedisQueue {
    Queue queue;
    RedisClient *client;
    char prefix[32 + MAX_TENANT_NAME_LENGTH];
    long long lease_ms;
} RedisQueue;

static const RedisQueue *get_redis(const Queue *queue) { return (const RedisQueue *)queue; }

// Returns nil past the end of the array.
static const redisReply *get_item(const redisReply *reply, size_t index) {
    static const redisReply NIL = {.type = REDIS_REPLY_NIL};
    return reply->type == REDIS_REPLY_ARRAY && index < reply->elements ? reply->element[index] : &NIL;
}

static double get_number(const redisReply *reply) {
    return reply->str ? strtod(reply->str, NULL) : (double)reply->integer;
}

static const char *get_text(const redisReply *reply) { return reply->str ? reply->str : ""; }

static int copy_bytes(const redisReply *reply, Arena *arena, Bytes *bytes) {
    *bytes = (Bytes){arena_copy(arena, get_text(reply), reply->len, 1), reply->len};
    return bytes->data ? 0 : ENOMEM;
}

static int redis_add(Queue *queue, const Digest *job, Bytes spec, unsigned task_count, size_t max_count) {
    int error = EVALUATE(queue, NULL, ADD, hex_of(job).text, " %b %u %lu %u", spec.data, spec.size,
                         task_count, (unsigned long)max_count, CLIENT_SLOTS_PER_FREE_SLOT);
    return error == ENOENT ? EDQUOT : error;
}

static int redis_claim(Queue *queue, const JobLane *excluded, size_t excluded_count, Arena *arena,
                       Claim *claim) {
    Writer suffixes = {.arena = arena};
    write_text(&suffixes, "-");
    for (size_t i = 0; i < excluded_count; i++)
        write_text(&suffixes, ":%04x", excluded[i]);
    redisReply *reply;
    int error = suffixes.failed ? ENOMEM
                                : EVALUATE(queue, &reply, CLAIM, "", " %lld %s", get_redis(queue)->lease_ms,
                                           suffixes.text);
    if (error)
        return error;
    *claim = (Claim){.task = (unsigned)get_number(get_item(reply, 3)),
                     .task_count = (unsigned)get_number(get_item(reply, 4)),
                     .attempts = (unsigned)get_number(get_item(reply, 5)),
                     .spent = get_number(get_item(reply, 6)),
                     .retry_count = (unsigned)get_number(get_item(reply, 7))};
    snprintf(claim->hold.entry, sizeof claim->hold.entry, "%s", get_text(get_item(reply, 1)));
    snprintf(claim->hold.stream_suffix, sizeof claim->hold.stream_suffix, "%s", get_text(get_item(reply, 8)));
    error = hex_parse(get_text(get_item(reply, 0)), &claim->job)
                ? copy_bytes(get_item(reply, 2), arena, &claim->spec)
                : EPROTO;
    freeReplyObject(reply);
    return error;
}

static int redis_report(Queue *queue, Claim *claim, Report report) {
    static const char *const NAMES[] = {"progress", "released", "postponed", "complete"};
    return EVALUATE(queue, NULL, REPORT, hex_of(&claim->job).text, " %s %s %s %u %f %f %lld %lld",
                    NAMES[report], claim->hold.stream_suffix, claim->hold.entry, claim->task,
                    report == REPORT_COMPLETE ? 1 : claim->progress, claim->seconds,
                    get_redis(queue)->lease_ms, (long long)(claim->retry_delay * 1e3));
}

static int redis_end(Queue *queue, const Digest *job, Bytes result, double ttl) {
    return EVALUATE(queue, NULL, END, hex_of(job).text, " %b %lld", result.data, result.size,
                    (long long)ceil(ttl * 1e3));
}

static int redis_look_up(Queue *queue, const Digest *job, Arena *arena, JobState *state) {
    const RedisQueue *redis = get_redis(queue);
    redisReply *reply;
    int error = redis_execute(redis->client, &reply, "HMGET %sjob:%s outcome tasks progress", redis->prefix,
                              hex_of(job).text);
    if (error)
        return error;
    *state = (JobState){.task_count = (unsigned)get_number(get_item(reply, 1)),
                        .begun = get_item(reply, 2)->str != NULL,
                        .progress = get_number(get_item(reply, 2))};
    error = get_item(reply, 0)->str || state->task_count
                ? copy_bytes(get_item(reply, 0), arena, &state->result)
                : ENOENT;
    freeReplyObject(reply);
    return error;
}

static int redis_count(Queue *queue, size_t *count) {
    redisReply *reply;
    int error = redis_execute(get_redis(queue)->client, &reply, "SCARD %sopen", get_redis(queue)->prefix);
    if (error)
        return error;
    *count = (size_t)get_number(reply);
    freeReplyObject(reply);
    return 0;
}

static int redis_visit_specs(Queue *queue, SpecVisitor *visit, void *context) {
    redisReply *reply;
    int error = EVALUATE(queue, &reply, LIST_SPECS, "", "");
    if (error)
        return error;
    for (size_t i = 0; i < reply->elements; i++)
        visit(context, (Bytes){(const uint8_t *)get_text(reply->element[i]), reply->element[i]->len});
    freeReplyObject(reply);
    return 0;
}

// Redis expires the results itself.
static void redis_sweep(Queue *, const TaskContext *) {}

static void redis_close(Queue *queue) { free(queue); }

Queue *queue_open_redis(RedisClient *client, const char *tenant_name, double lease) {
    RedisQueue *redis = malloc(sizeof *redis);
    if (!redis)
        return NULL;
    *redis = (RedisQueue){.queue = {"--redis-url", redis_add, redis_claim, redis_report, redis_end,
                                    redis_look_up, redis_count, redis_visit_specs, redis_sweep, redis_close},
                          .client = client,
                          .lease_ms = (long long)(lease * 1e3)};
    snprintf(redis->prefix, sizeof redis->prefix, *tenant_name ? "rasterd:tenant:%s:" : "rasterd:%s",
             tenant_name);
    return &redis->queue;
}
