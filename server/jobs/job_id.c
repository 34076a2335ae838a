#include "server/jobs/job_id.h"

#include "api/base/clock.h"

#include <endian.h>
#include <unistd.h>

enum { LANE_OFFSET = 8, RANDOM_OFFSET = 10, SUFFIX_OFFSET = 30 };

static unsigned read_uint16(const uint8_t *bytes) { return bytes[0] << 8 | bytes[1]; }
static void write_uint16(uint8_t *bytes, unsigned value) { bytes[0] = value >> 8, bytes[1] = value; }

bool job_id_create(JobLane lane, Digest *id) {
    uint64_t microseconds = htobe64((uint64_t)(clock_unix_time() * 1e6));
    *id = (Digest){};
    memcpy(id->bytes, &microseconds, sizeof microseconds);
    write_uint16(id->bytes + LANE_OFFSET, lane);
    return getentropy(id->bytes + RANDOM_OFFSET, SUFFIX_OFFSET - RANDOM_OFFSET) == 0;
}

JobLane job_id_get_lane(const Digest *id) { return read_uint16(id->bytes + LANE_OFFSET); }

double job_id_get_age(const Digest *id) {
    uint64_t microseconds;
    memcpy(&microseconds, id->bytes, sizeof microseconds);
    return clock_unix_time() - (double)be64toh(microseconds) * 1e-6;
}

Digest job_id_with_suffix(Digest id, unsigned suffix) {
    write_uint16(id.bytes + SUFFIX_OFFSET, suffix);
    return id;
}

unsigned job_id_get_suffix(const Digest *name) { return read_uint16(name->bytes + SUFFIX_OFFSET); }
