// SPDX-License-Identifier: GPL-2.0
#include "renamings.h"

#include <errno.h>
#include <linux/kernel.h>

#include "util/dso.h"
#include "util/machine.h"
#include "strobe/capture/binary/binary.h"
#include "strobe/capture/binary/jit-map.h"
#include "strobe/compat/id-map.h"
#include "history.h"

/* Before all renamings, as 0 stands for the last names. */
#define FIRST_MOMENT	1

void spe_renamings__init(struct spe_renamings *renamings)
{
	hashmap__init_ids(&renamings->maps);
}

static void put_map(void *map)
{
	dso__put(map);
}

void spe_renamings__exit(struct spe_renamings *renamings)
{
	hashmap__clear_values(&renamings->maps, put_map);
}

/* @dso stays unloaded, as the choice of its file depends on a process that is not known yet. */
static int update_map(struct dso *dso, struct machine *machine __maybe_unused, void *data)
{
	struct spe_renamings *renamings = data;
	struct dso *map;
	int pid;

	if (!dso__has_build_id(dso) || !perf_pid_map_tid(dso__long_name(dso), &pid))
		return 0;

	if (!hashmap__find(&renamings->maps, (long)pid, &map)) {
		map = dso__new(dso__long_name(dso));
		if (!map || !binary__of(map) || hashmap__add(&renamings->maps, (long)pid, map)) {
			dso__put(map);
			return -ENOMEM;
		}
		dso__set_build_id(map, dso__bid(dso));
	}
	if (jit_map__has_times(map))
		jit_map__load(map);
	return 0;
}

int spe_renamings__update(struct spe_renamings *renamings, struct machine *machine)
{
	return machine__for_each_dso(machine, update_map, renamings);
}

void spe_renamings__narrow(const struct spe_renamings *renamings, s32 pid, u64 time,
			   struct spe_span *span)
{
	const struct binary *binary;
	struct dso *map;
	size_t past;

	if (!time || !hashmap__find(&renamings->maps, (long)pid, &map))
		return;

	binary = binary__of(map);
	past = spe_array__upto(&binary->renamed, time);
	span->named = max_t(u64, span->named, past ? binary->renamed.at[past - 1] : FIRST_MOMENT);
	span->start = max(span->start, span->named);
	if (past < binary->renamed.nr)
		span->end = min(span->end, binary->renamed.at[past]);
}
