/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A summary adds the samples of a capture up into the rows of some tables. This is
 * what a source sees of it: the filters, what the rows differ by, and the row of a sample.
 */
#ifndef __PERF_STROBE_AGGREGATE_SUMMARY_H
#define __PERF_STROBE_AGGREGATE_SUMMARY_H

#include <stdbool.h>
#include <stddef.h>
#include <linux/types.h>

#include "strobe/table/table.h"

struct addr_location;
struct capture_health;
struct evsel;
struct location;
struct locations;
struct map;
struct perf_sample;
struct perf_session;
struct stack;
struct summary;
struct symbol;
union perf_event;

/* Returned for a record of the capture on which perf is not to act. */
#define SUMMARY_EVENT_TAKEN	1

#define SUMMARY_MAX_TABLES	24

/**
 * enum summary_need - what the keys need to know of a sample, beyond its task and function
 * @SUMMARY_NEEDS_CPU: its CPU
 * @SUMMARY_NEEDS_TIME: its interval
 * @SUMMARY_NEEDS_DATA: its data address, within summary__data_mask()
 * @SUMMARY_NEEDS_SERVED: where its load was served
 * @SUMMARY_NEEDS_CALLERS: its call chain
 * @SUMMARY_NEEDS_STACK: all of that, and not only the caller
 * @SUMMARY_NEEDS_ADDRESS: its instruction
 * @SUMMARY_NEEDS_EACH_SAMPLE: its exact time and data address, with the samples in order of time
 * @SUMMARY_NEEDS_BLOCKS: the log of --allocs
 * @SUMMARY_NEEDS_REMOTE_PLACE: its CPU and data address, if it went to another node
 * @SUMMARY_NEEDS_NODES: the NUMA topology
 */
enum summary_need {
	SUMMARY_NEEDS_CPU		= 1 << 0,
	SUMMARY_NEEDS_TIME		= 1 << 1,
	SUMMARY_NEEDS_DATA		= 1 << 2,
	SUMMARY_NEEDS_SERVED		= 1 << 3,
	SUMMARY_NEEDS_CALLERS		= 1 << 4,
	SUMMARY_NEEDS_STACK		= 1 << 5,
	SUMMARY_NEEDS_ADDRESS		= 1 << 6,
	SUMMARY_NEEDS_EACH_SAMPLE	= 1 << 7,
	SUMMARY_NEEDS_BLOCKS		= 1 << 8,
	SUMMARY_NEEDS_REMOTE_PLACE	= 1 << 9,
	SUMMARY_NEEDS_NODES		= 1 << 10,
};

/**
 * struct summary_place - all that can choose a sample's row
 * @al: from summary__resolve()
 * @evsel: its event
 * @sample: for its time, data address and call chain
 * @served: where its load was served, or NULL
 * @rough_time: its time is not its own, but that of its interval or its buffer
 */
struct summary_place {
	const struct addr_location *al;
	struct evsel *evsel;
	struct perf_sample *sample;
	const char *served;
	bool rough_time;
};

struct perf_session *summary__session(const struct summary *summary);
struct capture_health *summary__health(struct summary *summary);
struct locations *summary__locations(struct summary *summary);

/* Whether --cpu and --time let this through. Any thread may ask. */
bool summary__wants_cpu(const struct summary *summary, int cpu);
bool summary__wants_time(const struct summary *summary, u64 time);
bool summary__filters_time(const struct summary *summary);

/* Whether one thread's samples can be left out by their code. */
bool summary__filters_code(const struct summary *summary);

/* Whether the rows of any table differ by this, so that sums made ahead of them must too. */
bool summary__needs(const struct summary *summary, enum summary_need need);

/* For a report that needs more than its keys do. Comes ahead of the first sample. */
void summary__require(struct summary *summary, unsigned int needs);

/* The bits of a data address that rows differ by; none without SUMMARY_NEEDS_DATA. */
u64 summary__data_mask(const struct summary *summary);

/* Says what a source finds by itself, where the capture's samples do not show it. */
void summary__provide(struct summary *summary, unsigned int needs);

/* The first call fixes the start of the first interval, at @earliest or an earlier record. */
void summary__start_intervals(struct summary *summary, u64 earliest);

/* The interval of @time, counted from 0, and a time in an interval. Any thread may ask. */
#define SUMMARY_NO_INTERVAL	UINT32_MAX
u32 summary__interval(const struct summary *summary, u64 time);
u64 summary__time_in(const struct summary *summary, u32 interval);

/* As the length of intervals: a round one that gives the capture at most so many of them. */
#define SUMMARY_FITTED_INTERVAL		UINT64_MAX
#define SUMMARY_FITTED_INTERVALS	300

/**
 * summary__resolve - find a sample's thread, map and symbol
 * @summary: the summary
 * @sample: needs ip, cpumode, pid, tid, cpu and time
 * @al: initialised by the caller, who also releases it
 */
int summary__resolve(struct summary *summary, struct perf_sample *sample, struct addr_location *al);

/* The location of @al; without SUMMARY_NEEDS_ADDRESS, of its function. NULL without memory. */
const struct location *summary__locate(struct summary *summary, const struct addr_location *al);

/* The stack of a sample, whose own location is innermost, or NULL if it has no call chain. */
const struct stack *summary__stack(struct summary *summary, const struct summary_place *place);

/**
 * summary__sums - find or make the row in which a resolved sample is gathered
 * @summary: the summary
 * @place: the sample
 *
 * Applies every filter but --cpu and --time. What is added to the row reaches each table.
 *
 * Return: the row's sums, valid until they are put; NULL if the sample is filtered
 * out; or an ERR_PTR().
 */
void *summary__sums(struct summary *summary, const struct summary_place *place);

/*
 * The source is done with a row of summary__sums(), or with all. That is optional, and
 * lets a summary of several tables do without a row for each combination of all their keys.
 */
void summary__put(void *sums);
void summary__put_all(struct summary *summary);

/**
 * struct table_sums - the rows of one sample
 * @of: the sums of its row in each table, valid until the end; NULL where it has none
 */
struct table_sums {
	void *of[SUMMARY_MAX_TABLES];
};

/* summary__sums() for sums that lose precision when rows are added up. It is slower. */
int summary__table_sums(struct summary *summary, const struct summary_place *place,
			struct table_sums *sums);
int summary__nr_tables(const struct summary *summary);

/* Whether one thread's samples can go to different rows of a table by their code. */
bool summary__splits_code(const struct summary *summary, int table);

/* The record that a source is being given. */
const union perf_event *summary__event(const struct summary *summary);

/* Sets the sums so far aside: what is recent starts from nothing again. */
int summary__retire(struct summary *summary);

/* While a view is described: a setting of the recording that narrows or biases the figures. */
void summary__add_filter(struct summary *summary, const char *key, struct cell value);

/* Likewise, if the events' attributes do not tell the period. 0 if there is no one. */
void summary__set_period(struct summary *summary, u64 period);

/* For a source that finds samples by itself: one passed the filters on @cpu (or -1) at @time. */
void summary__saw_sample(struct summary *summary, int cpu, u64 time);

/* And its AUX data from @first to @last held @samples. Calls come in order of @first. */
int summary__saw_aux_data(struct summary *summary, int cpu, u64 samples, u64 first, u64 last);

#endif /* __PERF_STROBE_AGGREGATE_SUMMARY_H */
