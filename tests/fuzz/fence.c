// SPDX-License-Identifier: GPL-2.0
/*
 * Stands between Linux's code and ours, by the linker's --wrap. It keeps input
 * from those of stock perf's parsers that trust it: docs/testing.md names them.
 * And it moves each record to a block of its own, where ASan sees its end.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <internal/evsel.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "util/cut/internal.h"
#include "util/data.h"
#include "util/debug.h"
#include "util/event.h"
#include "util/header.h"
#include "util/newer/newer.h"
#include "util/session.h"
#include "fuzz.h"

#define MAX_IDS		4096
#define MAX_RECORDS	(1 << 14)

typeof(cut__check_file) __real_cut__check_file, __wrap_cut__check_file;
typeof(newer__take_record) __real_newer__take_record, __wrap_newer__take_record;
typeof(perf_evsel__alloc_id) __real_perf_evsel__alloc_id, __wrap_perf_evsel__alloc_id;
typeof(perf_session__process_events) __real_perf_session__process_events,
	__wrap_perf_session__process_events;

static union perf_event *copies[MAX_RECORDS];
static size_t nr_copies;
static u64 claimed_size;
/* perf leaves a capture mapped until it exits, and a process can have only so many mappings. */
static void *mapped;
static size_t mapped_size;

void fence__release(void)
{
	while (nr_copies)
		free(copies[--nr_copies]);
	if (mapped)
		munmap(mapped, mapped_size);
	mapped = NULL;
}

static int keep_out(void)
{
	pr_err("This is for stock perf's parsers.\n");
	return -EINVAL;
}

/* Features of a fixed size or none, and those that this perf has no parser for. */
static bool is_plain_feature(u64 feat)
{
	return feat == HEADER_TOTAL_MEM || feat == HEADER_BRANCH_STACK || feat == HEADER_STAT ||
	       feat == HEADER_SAMPLE_TIME || feat == HEADER_COMPRESSED || feat >= HEADER_LAST_FEATURE;
}

static bool is_sound_feature(const struct perf_record_header_feature *feature)
{
	size_t size = feature->header.size - sizeof(*feature);
	u32 len;

	if (feature->feat_id != HEADER_OSRELEASE && feature->feat_id != HEADER_ARCH &&
	    feature->feat_id != HEADER_CPUID && feature->feat_id != HEADER_HOSTNAME)
		return is_plain_feature(feature->feat_id);
	if (size <= sizeof(len))
		return false;

	memcpy(&len, feature->data, sizeof(len));
	return len == size - sizeof(len) && !feature->data[size - 1];
}

int __wrap_cut__check_file(struct perf_session *session, const struct perf_file_header *file)
{
	for (int feat = 0; feat < HEADER_FEAT_BITS; feat++) {
		if (!is_plain_feature(feat))
			perf_header__clear_feat(&session->header, feat);
	}
	claimed_size = file->data.size;
	return __real_cut__check_file(session, file);
}

int __wrap_perf_evsel__alloc_id(struct perf_evsel *evsel, int ncpus, int nthreads)
{
	if (nthreads < 0 || nthreads > MAX_IDS)
		return keep_out();
	return __real_perf_evsel__alloc_id(evsel, ncpus, nthreads);
}

int __wrap_perf_session__process_events(struct perf_session *session)
{
	const struct perf_header *header = &session->header;
	u64 end = header->data_offset + header->data_size;
	int err;

	if (header->needs_swap)
		return keep_out();
	/* A size that recovery has set is not checked: that is what is being tested. */
	if (!perf_data__is_pipe(session->data) && header->data_size == claimed_size &&
	    (u64)cut__scan(session, perf_data__fd(session->data), header->data_offset, end) != end)
		return keep_out();

	err = __real_perf_session__process_events(session);
	mapped = session->one_mmap_addr;
	mapped_size = end;
	return err;
}

static bool is_for_stock(const union perf_event *event)
{
	switch (event->header.type) {
	case PERF_RECORD_HEADER_FEATURE:
		return !is_sound_feature(&event->feat);
	case PERF_RECORD_HEADER_TRACING_DATA:
	case PERF_RECORD_HEADER_BUILD_ID:
		return true;
	default:
		return false;
	}
}

static bool isolate(union perf_event **event)
{
	if (nr_copies == MAX_RECORDS)
		return false;
	*event = copies[nr_copies++] = memdup(*event, (*event)->header.size);
	return true;
}

int __wrap_newer__take_record(struct perf_session *session, union perf_event **event)
{
	int ret;

	if (!isolate(event))
		return -E2BIG;

	ret = __real_newer__take_record(session, event);
	if (!ret && *event != copies[nr_copies - 1] && !isolate(event))
		return -E2BIG;
	return ret ?: is_for_stock(*event);
}
