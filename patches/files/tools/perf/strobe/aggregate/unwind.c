// SPDX-License-Identifier: GPL-2.0
/* Turns the call chain of a sample into a stack of locations. */
#include <stdlib.h>
#include <linux/hash.h>
#include <linux/kernel.h>
#include <linux/perf_event.h>

#include "util/addr_location.h"
#include "util/callchain.h"
#include "util/dso.h"
#include "util/event.h"
#include "util/evsel.h"
#include "util/map.h"
#include "util/sample.h"
#include "util/symbol.h"
#include "util/thread.h"
#include "strobe/capture/binary/jit-map.h"
#include "strobe/compat/adapter.h"
#include "state.h"

/* The sample's function, its caller, and a callee that skid may have put ahead of them. */
#define FRAMES_FOR_CALLER	3

#define KNOWN_CALL_BITS		15

/* An entry of a cache that saves looking up the symbol of a return address. */
struct known_call {
	u64 addr;
	const struct location *location;
};

/* A pipe has named all its events by its first sample. */
static bool set_up_unwinding(struct summary *summary)
{
	symbol_conf.use_callchain = true;
	symbol_conf.inline_name = false;
	callchain_param.order = ORDER_CALLEE;
	adapter__setup_callchains(summary->session);
	summary->known_calls = calloc(1 << KNOWN_CALL_BITS, sizeof(*summary->known_calls));
	return summary->known_calls;
}

static const struct symbol *find_symbol(struct map *map, u64 addr, u64 time)
{
	const struct symbol *last;

	if (!map)
		return NULL;

	/* This loads the former names too. */
	last = map__find_symbol(map, addr);
	return jit_map__former_name(map__dso(map), addr, time) ?: last;
}

/*
 * A return address can belong to the next line or inlined function, so step back into the
 * call. At a function's start it is made up, as that of a signal handler, and follows no call.
 */
static const struct location *locate(struct summary *summary, struct map *map, u64 addr, u64 time,
				     u8 cpumode, bool is_return)
{
	const struct symbol *sym = find_symbol(map, addr, time);

	if (is_return && !(sym && sym->start == addr)) {
		addr--;
		if (!sym)
			sym = find_symbol(map, addr, time);
	}
	return locations__find(&summary->locations, map, sym, addr, cpumode);
}

/* Appends to @summary->chain. Returns false without memory. */
static bool add_frame(struct summary *summary, struct map *map, u64 ip, u64 time, u8 cpumode,
		      bool has_returns)
{
	const struct location **last = spe_array__last(&summary->chain), **slot;
	/* The first address of each mode is where it was interrupted. */
	bool is_return = has_returns && last && (*last)->cpumode == cpumode;
	u64 addr = map ? map__map_ip(map, ip) : ip;
	struct known_call *known = &summary->known_calls[hash_64(addr, KNOWN_CALL_BITS)];
	const struct location *location = known->location;

	if (!is_return || !location || known->addr != addr || location->cpumode != cpumode ||
	    location->dso != (map ? map__dso(map) : NULL)) {
		location = locate(summary, map, addr, time, cpumode, is_return);
		if (is_return && !(map && jit_map__has_former_names(map__dso(map))))
			*known = (struct known_call){ addr, location };
	}

	slot = location ? spe_array__push(&summary->chain) : NULL;
	if (slot)
		*slot = location;
	return slot;
}

/* For a chain that perf has to complete from the sample's registers, stack or branches. */
static bool unwind_chain(struct summary *summary, const struct summary_place *place, int most)
{
	struct callchain_cursor *cursor = get_tls_callchain_cursor();
	/* The LBR records the calls themselves. */
	bool has_returns = !evsel__has_branch_callstack(place->evsel);
	struct callchain_cursor_node *node;

	if (!cursor)
		return false;
	if (adapter__resolve_callchain(place->al->thread, cursor, place->evsel, place->sample, most))
		return true;

	callchain_cursor_commit(cursor);
	for (; (node = callchain_cursor_current(cursor)); callchain_cursor_advance(cursor)) {
		struct map *map = node->ms.map;
		bool kernel = map ? dso__kernel(map__dso(map)) != DSO_SPACE__USER : (s64)node->ip < 0;

		if (!add_frame(summary, map, node->ip, place->sample->time,
			       kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER, has_returns))
			return false;
	}
	return true;
}

/* Whether the sample's chain is whole as it is, and only of the host's kernel and programs. */
static bool is_plain(const struct summary_place *place)
{
	const struct ip_callchain *chain = place->sample->callchain;

	if (place->evsel->core.attr.sample_type & (PERF_SAMPLE_REGS_USER | PERF_SAMPLE_BRANCH_STACK) ||
	    symbol_conf.hide_unresolved)
		return false;

	for (u64 i = 0; i < chain->nr; i++) {
		u64 ip = chain->ips[i];

		if (ip >= PERF_CONTEXT_MAX && ip != PERF_CONTEXT_KERNEL && ip != PERF_CONTEXT_USER)
			return false;
	}
	return true;
}

/* Several times as fast as perf's cursor, which looks up and holds a map and a symbol for each frame. */
static bool read_plain_chain(struct summary *summary, const struct summary_place *place, size_t most)
{
	const struct ip_callchain *chain = place->sample->callchain;
	u8 cpumode = PERF_RECORD_MISC_USER;
	struct addr_location al;
	bool ok = true;

	addr_location__init(&al);
	for (u64 i = 0; ok && i < chain->nr && summary->chain.nr < most; i++) {
		u64 ip = chain->ips[i];

		if (ip >= PERF_CONTEXT_MAX) {
			cpumode = ip == PERF_CONTEXT_KERNEL ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
			continue;
		}
		if (!al.map || al.cpumode != cpumode || ip < map__start(al.map) || ip >= map__end(al.map))
			thread__find_map(place->al->thread, cpumode, ip, &al);
		ok = add_frame(summary, al.map, ip, place->sample->time, cpumode, /*has_returns=*/true);
	}
	addr_location__exit(&al);
	return ok;
}

/* Fills @summary->chain, innermost first. */
static bool read_chain(struct summary *summary, const struct summary_place *place)
{
	int most = max_t(u64, place->sample->callchain->nr, PERF_MAX_STACK_DEPTH);

	if (!summary->known_calls && !set_up_unwinding(summary))
		return false;

	summary->chain.nr = 0;
	if (!summary__needs(summary, SUMMARY_NEEDS_STACK))
		most = FRAMES_FOR_CALLER;
	return is_plain(place) ? read_plain_chain(summary, place, most) : unwind_chain(summary, place, most);
}

/*
 * How many frames of the chain the sample's own location replaces. The chain of a precise
 * sample is taken a little later, perhaps after a call or a return, and one can lack the kernel.
 */
static size_t own_frames(const struct summary *summary, const struct location *own)
{
	for (size_t i = 0; i < summary->chain.nr && i < FRAMES_FOR_CALLER - 1; i++) {
		const struct location *frame = summary->chain.at[i];

		if (frame->dso == own->dso && frame->sym == own->sym)
			return i + 1;
	}
	return 0;
}

const struct stack *summary__stack(struct summary *summary, const struct summary_place *place)
{
	const struct stack *stack = NULL;
	const struct location *own;
	size_t first;

	if (!place->sample->callchain)
		return NULL;
	/* Only a damaged event has call stacks from the LBR without its entries. */
	if (evsel__has_branch_callstack(place->evsel) && !place->sample->branch_stack)
		return NULL;

	if (!read_chain(summary, place)) {
		summary->locations.failed = true;
		return NULL;
	}

	own = summary__locate(summary, place->al);
	if (!own || !summary->chain.nr)
		return NULL;

	first = own_frames(summary, own);
	for (size_t i = summary->chain.nr; i > first; i--)
		stack = locations__push(&summary->locations, stack, summary->chain.at[i - 1]);
	return locations__push(&summary->locations, stack, own);
}
