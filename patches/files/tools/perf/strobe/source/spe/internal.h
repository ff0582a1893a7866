/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Arm SPE as a source of misses. Buffers wait until the records that explain
 * them have been read (spe.c). Threads then decode them, each into its own
 * tally (worker.c). Between such batches the main thread resolves each new key
 * once (resolve.c), and moves the counts to the rows (target.c).
 *
 * A report that needs each operation by itself has no tallies. After the threads
 * have found what the buffers hold, merge.c reads them again in order of time.
 *
 * There are no locks. These rules make them needless:
 *
 * 1. Other threads exist only within spe__decode_batch(), and the main thread is
 *    then a worker like them. So all else in struct spe, the summary's filters
 *    and its intervals are constant while they run.
 * 2. A worker writes only its own struct spe_worker and the buffers that it took.
 * 3. It takes a buffer by an atomic increment of @next.
 * 4. Workers use nothing of perf's machine, threads, maps or symbols.
 */
#ifndef __PERF_STROBE_SOURCE_SPE_INTERNAL_H
#define __PERF_STROBE_SOURCE_SPE_INTERNAL_H

#include <pthread.h>

#include "ui/progress.h"
#include "util/auxtrace.h"
#include "util/tsc.h"
#include "strobe/health/gaps.h"
#include "strobe/source/miss/source.h"
#include "cursor.h"
#include "facts.h"
#include "history.h"
#include "instructions.h"
#include "paths.h"
#include "tally.h"

#define SPE_SPAN_CACHE	256

/* What one thread writes for each record must share no pair of cache lines with another's. */
#define SPE_APART	128

/*
 * A record of what happened before a buffer was read is written at most one
 * round after it, and perf hands that on at the end of the round after.
 */
#define ROUNDS_TO_WAIT	3

struct spe_cached_span {
	struct spe_span span;
	s32 tid;
};

/**
 * struct spe_worker - one decoding thread
 * @spe: the source
 * @thread: its thread, for all but the first worker
 * @tally: its counts
 * @spans: the last span of some threads, in user mode and in the kernel
 * @window: for the buffer that it decodes
 * @max_misses: the batch ends when @tally lists this many misses
 * @max_keys: or has this many keys
 * @error: why it stopped
 */
struct spe_worker {
	struct spe *spe;
	pthread_t thread;
	struct spe_tally tally;
	struct spe_cached_span spans[2][SPE_SPAN_CACHE];
	struct spe_window window;
	size_t max_misses;
	size_t max_keys;
	int error;
} __aligned(SPE_APART);

/**
 * struct spe_merge - the buffers whose operations wait to be handed on in order
 * @heap: the index in @inputs of each, by the time of its next operation
 * @inputs: each is NULL, or waits
 * @unused: the indexes at which @inputs is NULL
 */
struct spe_merge {
	struct auxtrace_heap heap;
	DECLARE_SPE_ARRAY(struct merge_input *, inputs);
	DECLARE_SPE_ARRAY(unsigned int, unused);
};

/**
 * struct spe - the source
 * @source: as the report sees it
 * @facts: likewise
 * @summary: the summary
 * @options: of the report
 * @fd: the capture
 * @seekable: buffers can stay in the capture until they are decoded
 * @timed: timestamps can be converted with @clock
 * @in_order: operations go through @merge, and not through tallies
 * @has_decoded: some buffers have been, so that @in_order cannot change
 * @splits_functions: the instructions of one function can go to different rows
 * @clock: from the system counter to perf's time
 * @event_traits: the traits that each combination of event bits gives
 * @pmus: the PMUs
 * @history: the changes of threads and maps
 * @paths: the counters that sample stacks
 * @kept_bytes: of their samples in @history, when it was last played for them
 * @queues: the streams
 * @contexts: how the first context packets compared with the kernel's records
 * @buffers: those not yet decoded
 * @next: the next of @buffers for a worker to take
 * @stop: the first of @buffers that is not in the batch
 * @progress: through the buffers up to @stop, or NULL
 * @waiting: bytes in @buffers
 * @round: rounds so far
 * @time: of the last record from the kernel
 * @resolved: @time when a pipe's keys were last resolved
 * @round_times: @time at the end of each of the last rounds
 * @checked: up to when the last checkpoint resolved
 * @workers: the decoding threads
 * @nr_workers: how many
 * @usual_keys: how many the tallies had at the first checkpoint after they last dropped some, or 0
 * @merge: with @in_order
 * @instructions: those that miss, unless rows are by address
 * @bad_bytes: bytes that started no packet
 * @unreported: operations that the health has not been told of, by their gap
 */
struct spe {
	struct miss_source source;
	struct spe_facts facts;
	struct summary *summary;
	const struct miss_options *options;
	int fd;
	bool seekable;
	bool timed;
	bool in_order;
	bool has_decoded;
	bool splits_functions;
	struct perf_tsc_conversion clock;
	u8 event_traits[UINT8_MAX + 1];
	struct spe_pmus pmus;
	struct spe_history history;
	struct spe_paths paths;
	u64 kept_bytes;
	struct spe_queues queues;
	struct {
		unsigned int same, other;
	} contexts;
	DECLARE_SPE_ARRAY(struct spe_buffer, buffers);
	size_t next;
	size_t stop;
	struct ui_progress *progress;
	u64 waiting;
	u64 round;
	u64 time;
	u64 resolved;
	u64 round_times[ROUNDS_TO_WAIT];
	u64 checked;
	struct spe_worker *workers;
	unsigned int nr_workers;
	size_t usual_keys;
	struct spe_merge merge;
	struct spe_instructions instructions;
	u64 bad_bytes;
	u64 unreported[HEALTH_NR_GAPS + 1];
};

/* The time of @record by perf's clock, or 0. */
static inline u64 spe__time_of(const struct spe *spe, const struct spe_record *record)
{
	if (!spe->timed || !record->timestamp)
		return 0;
	return tsc_to_perf_time(record->timestamp, (struct perf_tsc_conversion *)&spe->clock);
}

/* cursor.c */
void spe__init_event_traits(struct spe *spe);

/* context.c */
/* Compares the first context packets of @buffer with who ran by the kernel's records. */
int spe__check_contexts(struct spe *spe, const struct spe_buffer *buffer);
/* Whether they hold ids of another PID namespace than the capture's. */
bool spe__has_foreign_contexts(const struct spe *spe);
/* Who ran @record by the kernel's records, or SPE_NO_TID. @time is its own, or 0. */
s32 spe__find_tid(struct spe_cursor *cursor, const struct spe_record *record, u64 time);

/* facts.c: brings @source and @facts up to date with the buffers that are decoded. */
void spe__update_facts(struct spe *spe);

/* worker.c */
int spe__init_workers(struct spe *spe);
void spe__exit_workers(struct spe *spe);
/* Decodes buffers from @next on, until @stop or until spe__is_full(). */
int spe__decode_batch(struct spe *spe);
bool spe__is_full(const struct spe *spe);
/* Returns how many of its keys are resolved. */
size_t spe_worker__set_limits(struct spe_worker *worker);

/* snapshot.c: makes @buffer start at the first whole record that its stream has not had. */
int spe__trim_snapshot(struct spe *spe, struct spe_buffer *buffer);

/* target.c */
/*
 * Resolves @key and @pc with the machine as it is. @pid may be -1, and @time is for the
 * sort keys, and may be @rough. The result also holds for the instructions from @pc up to @end.
 */
int spe__find_target(struct spe *spe, const struct spe_key *key, u64 pc, s32 pid, u64 time,
		     bool rough, struct spe_target *target, u64 *end);
/* Counts operations, with a miss or without. */
void spe__add_ops(struct spe *spe, const struct spe_target *target, u64 loads, u64 stores);
/* Tells the health how many of those had no thread or mapping. */
void spe__report_gaps(struct spe *spe);
/* Adds the misses of an operation that spe__add_ops() counts. */
int spe__add_miss(struct spe *spe, const struct spe_target *target, unsigned int traits,
		  unsigned int cycles);

/* resolve.c */
/*
 * Moves what came before @time to the rows. No record still to come may be older.
 * Without @all, it may only make room, and leave the counts of hits for later.
 */
int spe__resolve_tallies(struct spe *spe, u64 time, bool all);
/* For a checkpoint, after that: keeps the keys of tasks that come and go from piling up. */
int spe__drop_idle_keys(struct spe *spe);

/* merge.c */
/* Takes over @buffer, with its data. */
int spe_merge__add(struct spe_merge *merge, struct spe_buffer *buffer);
/* No operation that waits is older than this. */
u64 spe_merge__oldest(const struct spe_merge *merge);
void spe_merge__exit(struct spe_merge *merge);
/* As spe__resolve_tallies(). */
int spe__resolve_in_order(struct spe *spe, u64 time);

#endif /* __PERF_STROBE_SOURCE_SPE_INTERNAL_H */
