// SPDX-License-Identifier: GPL-2.0
/* Misses from samples that carry a data source: Intel's PEBS, AMD's IBS and their like. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <linux/bits.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/zalloc.h>

#include "../evlist.h"
#include "../evsel.h"
#include "../sample.h"
#include "../session.h"
#include "../summary/summary.h"
#include "../table/table.h"
#include "data-source.h"
#include "source.h"

/* The format of AMD's ibs_op. */
#define IBS_L3_MISS_ONLY	BIT_ULL(16)
#define IBS_COUNTS_OPERATIONS	BIT_ULL(19)
#define IBS_LDLAT		GENMASK_ULL(11, 0)

/* The format of Intel's core PMUs. No load is quicker than the least ldlat. */
#define PEBS_EVENT		GENMASK_ULL(15, 0)
#define PEBS_LDLAT		GENMASK_ULL(15, 0)
#define PEBS_LEAST_LDLAT	3

struct mem_source {
	struct miss_source source;
	struct summary *summary;
	const struct miss_options *options;
	enum data_source_origin origin;
	const struct evsel *only;	/* the one event to count, or NULL */
	bool saw_loads;
	bool saw_stores;
	bool saw_others;
	bool saw_levels;
	bool saw_hidden_levels;
	bool saw_tlb;
	bool saw_tlb_of_stores;
};

static struct mem_source *to_mem(struct miss_source *source)
{
	return container_of(source, struct mem_source, source);
}

/*
 * 'perf record -d' asks a data source of each event, whether or not it has one.
 * So perf's generic events, and miss counters, count only with @any_event.
 */
static bool is_wanted(struct evsel *evsel, struct summary *summary, bool any_event)
{
	const struct perf_event_attr *attr = &evsel->core.attr;

	if (!(attr->sample_type & PERF_SAMPLE_DATA_SRC) || attr->type == PERF_TYPE_SOFTWARE ||
	    attr->type == PERF_TYPE_TRACEPOINT)
		return false;
	if (any_event)
		return true;
	return attr->type >= PERF_TYPE_RAW && attr->sample_type & PERF_SAMPLE_WEIGHT_TYPE &&
	       !evsel__counts_misses(evsel, summary);
}

bool sample__is_access(const struct perf_sample *sample, const struct evsel *evsel)
{
	return evsel->core.attr.sample_type & PERF_SAMPLE_DATA_SRC &&
	       data_source__is_access(sample->data_src);
}

/* A perf 6.12 that is built for Arm leaves the other latencies of a weight struct in the weight. */
static u64 cycles_of(const struct perf_sample *sample, const struct evsel *evsel)
{
	return evsel->core.attr.sample_type & PERF_SAMPLE_WEIGHT_STRUCT ? (u32)sample->weight :
									  sample->weight;
}

static int mem__sample(struct miss_source *source, struct evsel *evsel, struct perf_sample *sample)
{
	struct mem_source *mem = to_mem(source);
	struct data_source access = data_source__decode(sample->data_src, mem->origin);
	bool timed = access.load && evsel->core.attr.sample_type & PERF_SAMPLE_WEIGHT_TYPE;
	u64 cycles = cycles_of(sample, evsel);
	bool has[MISS_NR_METRICS];
	struct miss_sums *sums;

	if (!sample__is_access(sample, evsel) || (mem->only && evsel != mem->only)) {
		mem->saw_others = true;
		return 0;
	}
	mem->saw_loads |= access.load;
	mem->saw_stores |= access.store;
	mem->saw_levels |= access.tells_level;
	mem->saw_hidden_levels |= access.hides_level;
	mem->saw_tlb |= access.tells_tlb;
	mem->saw_tlb_of_stores |= access.store && access.tells_tlb;
	source->measures[MISS_LATENCY] |= timed;

	sums = miss_sums__of_sample(mem->summary, evsel, sample, access.served);
	if (IS_ERR_OR_NULL(sums))
		return PTR_ERR_OR_ZERO(sums);

	has[MISS_LLC] = access.llc;
	has[MISS_TLB] = access.tlb;
	has[MISS_REMOTE] = access.remote;
	has[MISS_LATENCY] = timed && cycles >= mem->options->slow_cycles;

	sums->samples++;
	sums->slow_remote += has[MISS_LATENCY] && has[MISS_REMOTE];
	for (int metric = 0; metric < MISS_NR_METRICS; metric++)
		miss_sums__add(sums, metric, has[metric], sample->period);
	if (timed && has[mem->options->metric])
		return latencies__add(&sums->latencies, cycles);
	return 0;
}

static int mem__settle(struct miss_source *source, bool last __maybe_unused)
{
	const struct mem_source *mem = to_mem(source);
	bool empty = !mem->saw_others && !mem->saw_loads && !mem->saw_stores;

	source->measures[MISS_LLC] = empty || mem->saw_levels;
	source->measures[MISS_TLB] = empty || mem->saw_tlb;
	source->measures[MISS_REMOTE] = empty || mem->saw_levels;
	source->population = mem->saw_loads == mem->saw_stores ? "loads and stores" :
			     mem->saw_loads ? "loads" : "stores";
	return 0;
}

static bool is_ibs(struct evsel *evsel)
{
	return strstarts(evsel__name(evsel), "ibs_op");
}

/* Intel's event that times loads: on Nehalem, on later big cores, and on Atoms. */
static bool is_load_latency(const struct perf_event_attr *attr)
{
	u64 event = attr->config & PEBS_EVENT;

	return attr->type >= PERF_TYPE_RAW && attr->precise_ip &&
	       (event == 0x100b || event == 0x01cd || event == 0x05d0);
}

/**
 * struct mem_setup - what the events were asked that biases the figures
 * @ldlat: only slower loads were recorded
 * @some_loads: the period counts only the loads that the PMU picked to time
 * @by_cycles: the period counts cycles
 * @l3_misses: only misses of the L3 were recorded
 */
struct mem_setup {
	u64 ldlat;
	bool some_loads;
	bool by_cycles;
	bool l3_misses;
};

static struct mem_setup setup_of(const struct mem_source *mem)
{
	struct mem_setup setup = {};
	struct evsel *evsel;

	evlist__for_each_entry(summary__session(mem->summary)->evlist, evsel) {
		const struct perf_event_attr *attr = &evsel->core.attr;
		const char *term = strstr(evsel__name(evsel), "ldlat=");
		u64 ldlat = term ? strtoull(term + strlen("ldlat="), NULL, 0) : 0;

		if (is_ibs(evsel)) {
			ldlat = ldlat ?: attr->config1 & IBS_LDLAT;
			setup.by_cycles |= !(attr->config & IBS_COUNTS_OPERATIONS);
			setup.l3_misses |= attr->config & IBS_L3_MISS_ONLY;
		} else if (is_load_latency(attr)) {
			ldlat = attr->config1 & PEBS_LDLAT ?: ldlat;
			if (ldlat <= PEBS_LEAST_LDLAT)
				ldlat = 0;
			setup.some_loads = mem->saw_loads;
		}
		setup.ldlat = max(setup.ldlat, ldlat);
	}
	return setup;
}

static void mem__notes(struct miss_source *source, struct document *doc)
{
	const struct mem_source *mem = to_mem(source);
	struct mem_setup setup = setup_of(mem);

	if (setup.ldlat)
		document__note(doc, "Biased by ldlat=%" PRIu64 ": quicker loads were not recorded.",
			       setup.ldlat);
	if (setup.l3_misses)
		document__note(doc, "Biased by l3missonly=1: only misses of the L3 were recorded.");
	if (setup.by_cycles)
		document__note(doc, "Without cnt_ctl=1, IBS's period counts cycles: so do the estimates.");
	if (setup.some_loads)
		document__note(doc, "PEBS counts only the loads that it picks to time: estimates of loads are too low%s.",
			       mem->saw_stores ? ", also beside those of stores" : "");
	if (mem->saw_hidden_levels && mem->saw_levels)
		document__note(doc, "This PMU does not tell where stores are served: LLC and remote count only loads.");
	if (mem->saw_stores && mem->saw_tlb && !mem->saw_tlb_of_stores)
		document__note(doc, "This PMU gives stores no result of the TLB: its misses are those of loads.");
}

static void mem__settings(struct miss_source *source)
{
	const struct mem_source *mem = to_mem(source);
	struct mem_setup setup = setup_of(mem);

	if (setup.ldlat)
		summary__add_filter(mem->summary, "min_latency", cell__count(setup.ldlat));
	if (setup.l3_misses)
		summary__add_filter(mem->summary, "l3missonly", cell__bool(true));
}

static void mem__delete(struct miss_source *source)
{
	free(to_mem(source));
}

static const struct miss_source_ops mem_ops = {
	.name = "mem",
	.sample = mem__sample,
	.settle = mem__settle,
	.notes = mem__notes,
	.settings = mem__settings,
	.delete = mem__delete,
};

/* On AMD, IBS also serves cycles:p. Of an SPE record, perf makes a sample for each of its events. */
static void find_origin(struct mem_source *mem, struct evlist *evlist)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (is_ibs(evsel) || miss__is_amd(mem->summary)) {
			mem->origin = DATA_SOURCE_IBS;
		} else if (evsel->core.attr.type == PERF_TYPE_HARDWARE && evsel__name_is(evsel, "memory")) {
			mem->origin = DATA_SOURCE_SPE;
			mem->only = evsel;
		}
	}
}

struct miss_source *miss_source__new_mem(struct summary *summary,
					 const struct miss_options *options, bool any_event)
{
	struct evlist *evlist = summary__session(summary)->evlist;
	struct mem_source *mem = zalloc(sizeof(*mem));
	struct evsel *evsel;

	if (!mem)
		return ERR_PTR(-ENOMEM);

	mem->source.ops = &mem_ops;
	mem->source.description = "memory samples";
	mem->summary = summary;
	mem->options = options;
	find_origin(mem, evlist);
	evlist__for_each_entry(evlist, evsel) {
		if (is_wanted(evsel, summary, any_event)) {
			summary__provide(summary, SUMMARY_NEEDS_SERVED);
			return &mem->source;
		}
	}
	free(mem);
	return NULL;
}
