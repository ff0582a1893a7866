// SPDX-License-Identifier: GPL-2.0
#include "renamings.h"

#include <errno.h>
#include <linux/kernel.h>

#include "util/dso.h"
#include "util/machine.h"
#include "strobe/capture/binary/jit-map.h"
#include "strobe/compat/array.h"
#include "strobe/compat/id-map.h"
#include "history.h"

struct process {
	DECLARE_SPE_ARRAY(u64, moments);
};

void spe_renamings__init(struct spe_renamings *renamings)
{
	hashmap__init_ids(&renamings->processes);
}

static void process__delete(void *value)
{
	struct process *process = value;

	free(process->moments.at);
	free(process);
}

void spe_renamings__exit(struct spe_renamings *renamings)
{
	hashmap__clear_values(&renamings->processes, process__delete);
}

static int add_moment(u64 time, void *data)
{
	struct process *process = data;
	u64 *moment = spe_array__push(&process->moments);

	if (!moment)
		return -ENOMEM;
	*moment = time;
	return 0;
}

static int add_map(struct dso *dso, struct machine *machine __maybe_unused, void *data)
{
	struct spe_renamings *renamings = data;
	struct process *process;
	int pid, err;

	if (!dso__has_build_id(dso) || !perf_pid_map_tid(dso__long_name(dso), &pid) ||
	    hashmap__find(&renamings->processes, (long)pid, NULL))
		return 0;

	process = hashmap__findnew(&renamings->processes, pid, sizeof(*process));
	if (!process)
		return -ENOMEM;

	err = jit_map__for_each_renaming(dso, add_moment, process);
	if (process->moments.nr)
		qsort(process->moments.at, process->moments.nr, sizeof(u64), compare_u64s);
	return err;
}

int spe_renamings__update(struct spe_renamings *renamings, struct machine *machine)
{
	return machine__for_each_dso(machine, add_map, renamings);
}

void spe_renamings__narrow(const struct spe_renamings *renamings, u64 time, struct spe_span *span)
{
	struct process *process;
	size_t past;

	if (!hashmap__find(&renamings->processes, (long)span->pid, &process))
		return;

	past = spe_array__upto(&process->moments, time);
	if (past)
		span->start = max(span->start, process->moments.at[past - 1]);
	if (past < process->moments.nr) {
		span->end = min(span->end, process->moments.at[past]);
		span->named = process->moments.at[past] - 1;
	}
}
