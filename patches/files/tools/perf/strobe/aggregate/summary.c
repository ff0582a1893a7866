// SPDX-License-Identifier: GPL-2.0
/* What a summary tells its sources, and what they tell it beside their samples. */
#include "summary.h"

#include <errno.h>
#include <stdlib.h>
#include <linux/time64.h>

#include "util/event.h"
#include "util/hist.h"
#include "util/machine.h"
#include "util/map.h"
#include "util/session.h"
#include "util/strlist.h"
#include "util/symbol.h"
#include "util/time-utils.h"
#include "strobe/capture/binary/jit-map.h"
#include "bounds.h"
#include "debug-info.h"
#include "heap/heap.h"
#include "intern.h"
#include "stack-shares.h"
#include "state.h"
#include "types/field.h"

int summary__init(struct summary *summary)
{
	exited_tasks__init(&summary->exited);
	locations__init(&summary->locations);
	intern__init(&summary->offsets, offsetof(struct key_offset, base) + sizeof(const char *));
	summary_rows__init(&summary->staged, summary, &(struct summary_keys){});
	summary_scope__init(&summary->scope);
	summary_scope__init(&summary->recent_scope);
	capture_health__init(&summary->health);
	return summary_bounds__max_rows(&summary->max_rows);
}

void summary__exit(struct summary *summary)
{
	for (int i = 0; i < summary->nr_tables; i++) {
		summary_rows__exit(&summary->tables[i].rows);
		summary_rows__exit(&summary->tables[i].retired);
	}
	summary_rows__exit(&summary->staged);
	stack_shares__forget(summary);
	free(summary->shares);
	exited_tasks__exit(&summary->exited);
	summary_scope__exit(&summary->scope);
	summary_scope__exit(&summary->recent_scope);
	capture_health__exit(&summary->health);
	heap__delete(summary->heap);
	intern__clear(&summary->offsets, free);
	locations__exit(&summary->locations);
	fields__exit();
	debug_info__exit();
	free(summary->known_calls);
	free(summary->chain.at);
	free(summary->cpus);
	free(summary->ranges);
}

struct perf_session *summary__session(const struct summary *summary)
{
	return summary->session;
}

struct locations *summary__locations(struct summary *summary)
{
	return &summary->locations;
}

bool summary__needs(const struct summary *summary, enum summary_need need)
{
	return summary->needs & need;
}

void summary__require(struct summary *summary, unsigned int needs)
{
	summary->needs |= needs;
}

void summary__provide(struct summary *summary, unsigned int needs)
{
	summary->provided |= needs;
}

void summary__start_intervals(struct summary *summary, u64 earliest)
{
	if (summary->origin)
		return;

	summary->origin = min(summary->first_time ?: earliest, earliest ?: summary->first_time);
	/* They are fitted to what --time leaves. */
	if (summary->origin && summary->interval == SUMMARY_FITTED_INTERVAL && summary->nr_ranges)
		summary->origin = max(summary->origin, summary->ranges[0].start);
}

/* The lengths of fitted intervals are 1, 2, 10, 20, 100... microseconds, so each divides the next. */
static u64 fitted_length(u32 level)
{
	u64 length = level % 2 ? 2 * NSEC_PER_USEC : NSEC_PER_USEC;

	for (; level >= 2; level -= 2)
		length *= 10;
	return length;
}

/*
 * While the length of the capture is not known, a time gets the shortest
 * interval that would do if the capture ended there.
 */
static u32 fitted_interval(u64 time)
{
	u64 length = NSEC_PER_USEC;
	u32 level = 0;

	for (; time / SUMMARY_FITTED_INTERVALS >= length; level++)
		length *= level % 2 ? 5 : 2;
	return level * SUMMARY_FITTED_INTERVALS + time / length;
}

u32 summary__interval(const struct summary *summary, u64 time)
{
	if (!summary->interval || !time || time == UINT64_MAX)
		return SUMMARY_NO_INTERVAL;

	time -= min(time, summary->origin);
	if (summary->interval == SUMMARY_FITTED_INTERVAL)
		return fitted_interval(time);
	return min(time / summary->interval, (u64)SUMMARY_NO_INTERVAL);
}

u64 summary__interval_length(const struct summary *summary, u32 interval)
{
	if (summary->interval == SUMMARY_FITTED_INTERVAL)
		return fitted_length(interval / SUMMARY_FITTED_INTERVALS);
	return summary->interval;
}

u64 summary__interval_start(const struct summary *summary, u32 interval)
{
	u64 length = summary__interval_length(summary, interval);

	if (summary->interval == SUMMARY_FITTED_INTERVAL)
		interval %= SUMMARY_FITTED_INTERVALS;
	return interval * length;
}

u64 summary__time_in(const struct summary *summary, u32 interval)
{
	if (interval == SUMMARY_NO_INTERVAL)
		return 0;
	return (summary->origin + summary__interval_start(summary, interval)) ?: 1;
}

int summary__resolve(struct summary *summary, struct perf_sample *sample, struct addr_location *al)
{
	struct symbol *former;

	if (machine__resolve(&summary->session->machines.host, al, sample))
		return -ENOMEM;

	former = al->map ? jit_map__former_name(map__dso(al->map), al->addr, sample->time) : NULL;
	if (!former)
		return 0;

	al->sym = former;
	al->filtered &= ~(1 << HIST_FILTER__SYMBOL);
	if (symbol_conf.sym_list && !strlist__has_entry(symbol_conf.sym_list, former->name))
		al->filtered |= 1 << HIST_FILTER__SYMBOL;
	return 0;
}

const struct location *summary__locate(struct summary *summary, const struct addr_location *al)
{
	const struct location *latest = summary->latest;
	u64 addr = al->addr;

	if (!summary__needs(summary, SUMMARY_NEEDS_ADDRESS))
		addr = al->sym ? al->sym->start : 0;
	if (!latest || !al->sym || latest->sym != al->sym || latest->addr != addr ||
	    latest->cpumode != al->cpumode)
		summary->latest = locations__find(&summary->locations, al->map, al->sym, addr, al->cpumode);
	return summary->latest;
}

void summary__add_filter(struct summary *summary, const char *key, struct cell value)
{
	document__set(&summary->settings, value, "filters", "recording", key);
}

void summary__set_period(struct summary *summary, u64 period)
{
	summary->period = period;
	summary->has_period = true;
}

void summary__saw_sample(struct summary *summary, int cpu, u64 time)
{
	summary_scope__add_sample(&summary->scope, cpu, time);
	if (summary->has_retired)
		summary_scope__add_sample(&summary->recent_scope, cpu, time);
}

int summary__saw_aux_data(struct summary *summary, int number, u64 samples, u64 first, u64 last)
{
	struct health_cpu *cpu = health__cpu(&summary->health.health, number);

	if (!cpu)
		return -ENOMEM;

	cpu->samples += samples;
	health_cpu__aux_data(cpu, first);
	health_cpu__saw(cpu, first);
	health_cpu__saw(cpu, last);
	return 0;
}

const union perf_event *summary__event(const struct summary *summary)
{
	return summary->event;
}

struct capture_health *summary__health(struct summary *summary)
{
	return &summary->health;
}
