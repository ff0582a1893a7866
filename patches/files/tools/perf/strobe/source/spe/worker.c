// SPDX-License-Identifier: GPL-2.0
/* The threads that decode buffers and count their operations. See internal.h for their rules. */
#include <errno.h>
#include <sched.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include <linux/zalloc.h>

#include "strobe/aggregate/summary.h"
#include "internal.h"

/* Each thread holds all keys that it meets, so more of them cost memory. */
#define DEFAULT_MAX_WORKERS	8

/* A window of the file stays in the second-level cache between read and decoding. */
#define WINDOW_SIZE		(128 << 10)

/* What a worker may gather in a batch, beyond twice what the last one left unresolved. */
#define MORE_MISSES		(224 << 10)
#define MORE_KEYS		(224 << 10)

/* Short enough to be shifted by MAX_TIME_SHIFT. */
#define LONGEST_RUN		NSEC_PER_SEC

size_t spe_worker__set_limits(struct spe_worker *worker)
{
	const struct spe_tally *tally = &worker->tally;
	size_t waiting = 0;

	for (size_t i = 0; i < tally->nr_keys; i++)
		waiting += !tally->targets[i].resolved;
	worker->max_keys = tally->nr_keys + waiting + MORE_KEYS;
	worker->max_misses = 2 * tally->misses.nr + max_t(size_t, MORE_MISSES, waiting);
	return tally->nr_keys - waiting;
}

int spe__init_workers(struct spe *spe)
{
	unsigned int nr = spe->options->threads;
	cpu_set_t cpus;

	/* The call fails only for more CPUs than the set holds. */
	if (!nr && !sched_getaffinity(0, sizeof(cpus), &cpus))
		nr = min(CPU_COUNT(&cpus), DEFAULT_MAX_WORKERS);
	nr = nr ?: DEFAULT_MAX_WORKERS;

	spe->workers = aligned_alloc(SPE_APART, nr * sizeof(*spe->workers));
	if (!spe->workers)
		return -ENOMEM;

	for (spe->nr_workers = 0; spe->nr_workers < nr; spe->nr_workers++) {
		struct spe_worker *worker = &spe->workers[spe->nr_workers];

		memset(worker, 0, sizeof(*worker));
		worker->spe = spe;
		if (spe_window__init(&worker->window, spe->fd, WINDOW_SIZE))
			return -ENOMEM;
		spe_worker__set_limits(worker);
	}
	return 0;
}

void spe__exit_workers(struct spe *spe)
{
	for (unsigned int i = 0; i < spe->nr_workers; i++) {
		spe_tally__exit(&spe->workers[i].tally);
		spe_window__exit(&spe->workers[i].window);
	}
	zfree(&spe->workers);
}

static bool worker_is_full(const struct spe_worker *worker)
{
	return worker->tally.misses.nr > worker->max_misses || worker->tally.nr_keys > worker->max_keys;
}

bool spe__is_full(const struct spe *spe)
{
	for (unsigned int i = 0; i < spe->nr_workers; i++) {
		if (worker_is_full(&spe->workers[i]))
			return true;
	}
	return false;
}

static const struct spe_span *find_span(struct spe_worker *worker, s32 tid, bool kernel, u64 time)
{
	struct spe_cached_span *cached = &worker->spans[kernel][(u32)tid % SPE_SPAN_CACHE];

	if (cached->tid != tid || time < cached->span.start || time >= cached->span.end) {
		spe_history__span(&worker->spe->history, tid, kernel, time, &cached->span);
		cached->tid = tid;
	}
	return &cached->span;
}

/**
 * struct run - records in a row that have the same key
 * @key: that key
 * @pc: the instruction of the first
 * @seed: of @key
 * @tid: in their context packets
 * @timestamp: of the first
 * @ticks: how long it can last. 0 if the next record must be looked at more closely.
 * @cpu: the CPU, if rows differ by that, or -1
 * @placed_traits: a record with one of these has its CPU and data address in its key
 * @data_mask: the bits of a data address that rows differ by
 * @by_served: rows differ by where a load was served
 * @by_interval: rows differ by time
 */
struct run {
	struct spe_key key;
	u64 pc;
	u64 seed;
	s32 tid;
	u64 timestamp;
	u64 ticks;
	int cpu;
	unsigned int placed_traits;
	u64 data_mask;
	bool by_served;
	bool by_interval;
};

static bool run__holds(const struct run *run, const struct spe_record *record)
{
	return record->timestamp - run->timestamp < run->ticks && record->tid == run->tid &&
	       (s64)(record->pc ^ run->pc) >= 0;
}

/* Ticks of the system counter that surely take less than @ns, or than LONGEST_RUN. */
static u64 ticks_within(const struct perf_tsc_conversion *clock, u64 ns)
{
	return (min_t(u64, ns - 1, LONGEST_RUN) << clock->time_shift) / clock->time_mult;
}

static noinline void start_run(struct spe_worker *worker, struct spe_cursor *cursor,
			       const struct spe_record *record, bool placed, struct run *run)
{
	const struct spe *spe = worker->spe;
	u64 time = spe_cursor__time(cursor, record);
	s32 tid = spe_cursor__tid(cursor, record);
	const struct spe_span *span = find_span(worker, tid, (s64)record->pc < 0, time);
	struct spe_key *key = &run->key;

	key->data = placed ? record->data : record->data & run->data_mask;
	key->cpu = placed ? cursor->buffer.queue->cpu : run->cpu;
	key->named = span->named;
	key->state = span->state;
	key->tid = span->stale ? SPE_LATE_TID : tid;
	if (run->by_interval)
		key->interval = summary__interval(spe->summary, time);
	if (run->by_served)
		key->served = spe_cursor__served(cursor, record);
	run->seed = spe_key__seed(key);

	run->pc = record->pc;
	run->tid = tid;
	run->timestamp = record->timestamp;
	run->ticks = 0;
	if (!placed && !run->data_mask && !run->by_served && !run->by_interval && spe->timed &&
	    record->timestamp && spe_cursor__has_context(cursor, record) && time < span->end)
		run->ticks = ticks_within(&spe->clock, span->end - time);
}

static int count_records(struct spe_worker *worker, struct spe_cursor *cursor,
			 const struct spe_record *records, int nr, struct run *run)
{
	struct spe_hit *hit = spe_tally__next_hits(&worker->tally);

	for (const struct spe_record *record = records; record < records + nr; record++, hit++) {
		unsigned int traits = spe_cursor__traits(cursor, record), cycles = spe_record__cycles(record);
		bool placed = traits & run->placed_traits;

		if (unlikely(placed || !run__holds(run, record)))
			start_run(worker, cursor, record, placed, run);

		hit->scope = run->key;
		hit->pc = record->pc;
		hit->tag = spe_key__tag(run->seed, record->pc);
		hit->cycles = cycles;
		hit->traits = traits;
	}
	return spe_tally__add(&worker->tally, nr);
}

static int decode_buffer(struct spe_worker *worker, struct spe_buffer *buffer)
{
	const struct summary *summary = worker->spe->summary;
	struct run run = {
		.key.interval = SUMMARY_NO_INTERVAL,
		.key.pmu = buffer->pmu,
		.cpu = summary__needs(summary, SUMMARY_NEEDS_CPU) ? buffer->queue->cpu : -1,
		.placed_traits = summary__needs(summary, SUMMARY_NEEDS_REMOTE_PLACE) << MISS_REMOTE,
		.data_mask = summary__data_mask(summary),
		.by_served = summary__needs(summary, SUMMARY_NEEDS_SERVED),
		.by_interval = summary__needs(summary, SUMMARY_NEEDS_TIME),
	};
	struct spe_record records[SPE_BATCH];
	struct spe_cursor cursor;
	int nr, err;

	spe_cursor__init(&cursor, worker->spe, buffer, &worker->window);
	while ((nr = spe_cursor__next(&cursor, records)) > 0) {
		err = worker->spe->in_order ? 0 : count_records(worker, &cursor, records, nr, &run);
		if (err)
			return err;
	}
	buffer->seen = cursor.buffer.seen;
	return nr;
}

static void *work(void *arg)
{
	struct spe_worker *worker = arg;
	struct spe *spe = worker->spe;

	/* The history may have grown since the last batch. */
	memset(worker->spans, 0, sizeof(worker->spans));

	while (!worker->error && !worker_is_full(worker)) {
		size_t index = __atomic_fetch_add(&spe->next, 1, __ATOMIC_RELAXED);

		if (index >= spe->stop)
			break;
		worker->error = decode_buffer(worker, &spe->buffers.at[index]);

		/* The first worker is the main thread. */
		if (worker == spe->workers && spe->progress)
			ui_progress__update(spe->progress, index + 1 - spe->progress->curr);
	}
	if (!worker->error)
		worker->error = spe_tally__flush(&worker->tally);
	return NULL;
}

int spe__decode_batch(struct spe *spe)
{
	unsigned int wanted = min_t(size_t, spe->nr_workers, spe->stop - spe->next), started = 1;

	/* If a thread cannot be had, the others do its share. */
	while (started < wanted &&
	       !pthread_create(&spe->workers[started].thread, NULL, work, &spe->workers[started]))
		started++;

	work(spe->workers);
	for (unsigned int i = 1; i < started; i++)
		pthread_join(spe->workers[i].thread, NULL);
	spe->next = min(spe->next, spe->stop);

	for (unsigned int i = 0; i < started; i++) {
		if (spe->workers[i].error)
			return spe->workers[i].error;
	}
	return 0;
}
