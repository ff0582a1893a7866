/* SPDX-License-Identifier: GPL-2.0 */
/*
 * perf's threads and maps hold one moment, but an SPE buffer spans many, and
 * can be written long after them. So the records that change threads and maps
 * are held back in a log. A place in that log is a state of the machine:
 * samples are added up by the state that they saw, and resolved when the log
 * has been played that far.
 */
#ifndef __PERF_STROBE_SOURCE_SPE_HISTORY_H
#define __PERF_STROBE_SOURCE_SPE_HISTORY_H

#include <stdbool.h>

#include "util/hashmap.h"
#include "strobe/compat/array.h"
#include "renamings.h"

struct machine;
struct spe_paths;
struct summary;
union perf_event;

struct spe_log_entry {
	u64 time;
	union perf_event *event;	/* or NULL, to make the thread known */
	s32 pid;
	s32 tid;
};

/**
 * struct spe_history - the log, and an index of it
 * @summary: applies the entries
 * @machine: to this
 * @paths: takes the samples among the entries
 * @sample_bytes: of the samples that are not played yet
 * @log: entries not yet dropped; @log.at[i] leads to the state @dropped + i + 1
 * @block: where the records of new entries are copied to
 * @dropped: entries that were played and are gone
 * @state: entries played, and so the state that perf's machine is in
 * @time: of the latest entry
 * @follows_data: mappings of data are changes too
 * @only_tid: the one thread that records have named, or -1 if none or several
 * @has_threads: they have named one or more
 * @tasks: from a thread or process id to the changes that it saw
 * @renamings: the changes that are not in the log
 */
struct spe_history {
	struct summary *summary;
	struct machine *machine;
	struct spe_paths *paths;
	u64 sample_bytes;
	DECLARE_SPE_ARRAY(struct spe_log_entry, log);
	struct spe_log_block *block;
	u32 dropped;
	u32 state;
	u64 time;
	bool follows_data;
	s32 only_tid;
	bool has_threads;
	struct hashmap tasks;
	struct spe_renamings renamings;
};

/**
 * struct spe_span - a time in which nothing changed for a thread
 * @start: its first moment
 * @end: the first moment after it
 * @named: a moment at which JIT code had the same names, or 0 for its last ones
 * @state: the first state of the machine that is right for it
 * @pid: its process, or -1
 * @stale: the machine is already past its last state
 */
struct spe_span {
	u64 start;
	u64 end;
	u64 named;
	u32 state;
	s32 pid;
	bool stale;
};

void spe_history__init(struct spe_history *history, struct summary *summary);
void spe_history__exit(struct spe_history *history);

/* Returns 1 if @event is a sample, or changes threads or maps, and was logged, else 0 or an error. */
int spe_history__add(struct spe_history *history, const union perf_event *event, u64 time);

/* Tells which process a thread belongs to, in case nothing else does. */
int spe_history__add_thread(struct spe_history *history, s32 pid, s32 tid);

bool spe_history__knows(const struct spe_history *history, s32 tid);

/* Whether @tid exited so long ago that the machine has let go of it. */
bool spe_history__has_dropped(const struct spe_history *history, s32 tid);

/* Safe in many threads at once, while the history does not change. */
void spe_history__span(const struct spe_history *history, s32 tid, bool kernel, u64 time,
		       struct spe_span *span);

/* The last state that was reached before @time, or the machine's if that is later. */
u32 spe_history__state_before(const struct spe_history *history, u64 time);

/* Plays the log into the machine until it is in @state. */
int spe_history__play(struct spe_history *history, u32 state);

/* Plays all entries up to @time, and those of that moment. */
int spe_history__play_until(struct spe_history *history, u64 time);

/* Drops the tasks that exited, and the changes that were overtaken, before @time. */
void spe_history__forget(struct spe_history *history, u64 time);

#endif /* __PERF_STROBE_SOURCE_SPE_HISTORY_H */
