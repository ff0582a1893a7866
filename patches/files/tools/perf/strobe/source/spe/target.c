// SPDX-License-Identifier: GPL-2.0
/* Finds the row of an operation, and adds the operation to it. */
#include <linux/bits.h>
#include <linux/err.h>
#include <linux/kernel.h>

#include "util/addr_location.h"
#include "util/map.h"
#include "util/sample.h"
#include "util/symbol.h"
#include "strobe/capture/binary/jit-map.h"
#include "strobe/health/capture.h"
#include "strobe/aggregate/summary.h"
#include "internal.h"

/* An operation counts for one cause at most, as each has its own remedy. */
static enum health_gap_cause find_gap(const struct perf_sample *sample, const struct addr_location *al,
				      bool late)
{
	if (late)
		return HEALTH_GAP_LATE;
	if ((s32)sample->tid < 0)
		return HEALTH_GAP_NO_THREAD;
	if (sample->cpumode == PERF_RECORD_MISC_USER && !al->map)
		return HEALTH_GAP_NO_MAPPING;
	return HEALTH_NR_GAPS;
}

/* How many bytes from @pc on surely have the map and the symbol of @al. Symbols can overlap. */
static u64 bytes_alike(const struct addr_location *al, u64 pc)
{
	struct symbol *next;
	u64 end;

	if (!al->map || !al->sym || jit_map__has_former_names(map__dso(al->map)))
		return 1;

	next = dso__next_symbol(al->sym);
	end = next ? min(al->sym->end, next->start) : al->sym->end;
	return end > al->addr ? min(end - al->addr, map__end(al->map) - pc) : 1;
}

int spe__find_target(struct spe *spe, const struct spe_key *key, u64 pc, s32 pid, u64 time,
		     bool rough, struct spe_target *target, u64 *end)
{
	struct perf_sample sample;
	struct evsel *evsel = spe->pmus.pmus.at[key->pmu].evsel;
	struct addr_location al;
	const struct summary_place place = { &al, evsel, &sample, miss_served__name(key->served), rough };
	bool kernel = (s64)pc < 0;
	bool late = key->tid == SPE_LATE_TID ||
		    (!kernel && spe_history__has_dropped(&spe->history, key->tid));
	struct miss_sums *row;
	int err;

	perf_sample__init(&sample, /*all=*/true);
	sample.ip = pc;
	sample.cpumode = kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
	sample.pid = late ? -1 : pid;
	sample.tid = late ? SPE_NO_TID : key->tid;
	sample.cpu = key->cpu;
	sample.addr = key->data;
	sample.time = key->named;

	addr_location__init(&al);
	err = summary__resolve(spe->summary, &sample, &al);
	if (err)
		goto out;

	sample.time = time;
	row = summary__sums(spe->summary, &place);
	err = PTR_ERR_OR_ZERO(row);
	if (err)
		goto out;

	*target = (struct spe_target){
		.row = row, .gap = find_gap(&sample, &al, late), .pmu = key->pmu, .resolved = true,
	};
	*end = pc + (spe->splits_functions ? 1 : bytes_alike(&al, pc));
	if (row && !spe->splits_functions)
		err = spe_instructions__number(&spe->instructions, spe->summary, &al, &target->instruction);
out:
	addr_location__exit(&al);
	perf_sample__exit(&sample);
	return err;
}

void spe__add_ops(struct spe *spe, const struct spe_target *target, u64 loads, u64 stores)
{
	u64 period = spe->pmus.pmus.at[target->pmu].period;

	spe->unreported[target->gap] += loads + stores;
	if (!target->row)
		return;
	miss_sums__add_accesses(target->row, MISS_LOADS, loads, period);
	miss_sums__add_accesses(target->row, MISS_STORES, stores, period);
}

void spe__report_gaps(struct spe *spe)
{
	static const enum health_gap_cause causes[] = {
		HEALTH_GAP_NO_THREAD, HEALTH_GAP_LATE, HEALTH_GAP_NO_MAPPING,
	};
	struct health *health = &summary__health(spe->summary)->health;
	u64 all = 0;

	for (size_t i = 0; i < ARRAY_SIZE(spe->unreported); i++)
		all += spe->unreported[i];
	for (size_t i = 0; i < ARRAY_SIZE(causes); i++)
		health__add_gap(health, causes[i], spe->unreported[causes[i]], all);
	memset(spe->unreported, 0, sizeof(spe->unreported));
}

/* A bit for each enum miss_metric that an operation with @traits has. */
static unsigned int metrics_of(const struct spe_pmu *pmu, unsigned int traits)
{
	unsigned int metrics = traits & GENMASK(MISS_L1D, 0);

	if (spe_shown__llc_by_source(&pmu->shown))
		metrics |= (traits >> SPE_LLC_BY_SOURCE & 1) << MISS_LLC;
	return metrics;
}

int spe__add_miss(struct spe *spe, const struct spe_target *target, unsigned int traits,
		  unsigned int cycles)
{
	const struct spe_pmu *pmu = &spe->pmus.pmus.at[target->pmu];
	unsigned int cost = spe_traits__cost(traits, cycles);
	unsigned int metrics = metrics_of(pmu, traits) | !!cost << MISS_COST;
	bool slow = metrics & BIT(MISS_LATENCY), saturated = traits & BIT(SPE_SATURATED);
	struct miss_sums *row = target->row;

	spe->facts.saturated += saturated;
	if (!row)
		return 0;

	for (int metric = 0; metric <= MISS_L1D; metric++)
		miss_sums__add(row, metric, metrics >> metric & 1, pmu->period);
	miss_sums__add_cost(row, cost, pmu->period);
	row->slow_remote += slow * ((metrics >> MISS_REMOTE) & 1);

	if (!(metrics & BIT(spe->options->metric)))
		return 0;
	if (!spe->splits_functions &&
	    spe_instructions__add_miss(&spe->instructions, target->instruction,
				       pmu->period * (spe->options->metric == MISS_COST ? cost : 1)))
		return -ENOMEM;

	if (traits & BIT(SPE_STORE))
		return 0;
	/* If the wait to issue took nearly all of the counter, the rest is unknown. */
	if (saturated && !slow)
		return 0;
	row->latencies.saturated += saturated;
	return latencies__add(&row->latencies, cycles);
}
