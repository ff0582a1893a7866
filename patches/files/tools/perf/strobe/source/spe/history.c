// SPDX-License-Identifier: GPL-2.0
#include "history.h"

#include <errno.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "util/debug.h"
#include "util/event.h"
#include "util/machine.h"
#include "util/sample.h"
#include "util/session.h"
#include "util/thread.h"
#include "strobe/aggregate/summary.h"
#include "strobe/aggregate/tasks.h"
#include "strobe/compat/id-map.h"
#include "paths.h"

/* The kernel's maps change under the process id that perf gives them. */
#define KERNEL_ID	HOST_KERNEL_ID

/* JIT code is inherited through at most so many forks. Reused ids can form a circle. */
#define MAX_FORKS	8

struct change {
	u64 time;
	u32 state;
	s32 pid;
};

struct task {
	DECLARE_SPE_ARRAY(struct change, changes);
	u64 exited;		/* when, or 0 */
	s32 parent;		/* the process that forked it, or 0 */
};

/*
 * Records are copied into blocks that are aligned to their size. Freed one by one, they would
 * leave holes all over the heap, and the maps of each new process would be scattered into those.
 */
#define BLOCK_SIZE	(256 << 10)

/* @users counts the records in @data that are not played yet, and 1 while it takes more. */
struct spe_log_block {
	size_t used;
	size_t users;
	u64 data[];
};

static void block__put(struct spe_log_block *block)
{
	if (block && !--block->users)
		free(block);
}

static void put_event(struct spe_log_entry *entry)
{
	block__put((void *)((uintptr_t)entry->event & ~(uintptr_t)(BLOCK_SIZE - 1)));
	entry->event = NULL;
}

static union perf_event *copy_event(struct spe_history *history, const union perf_event *event)
{
	size_t size = PERF_ALIGN(event->header.size, sizeof(u64));
	struct spe_log_block *block = history->block;

	if (!block || sizeof(*block) + block->used + size > BLOCK_SIZE) {
		block = aligned_alloc(BLOCK_SIZE, BLOCK_SIZE);
		if (!block)
			return NULL;
		*block = (struct spe_log_block){ .users = 1 };
		block__put(history->block);
		history->block = block;
	}
	block->users++;
	block->used += size;
	return memcpy((void *)block->data + block->used - size, event, event->header.size);
}

void spe_history__init(struct spe_history *history, struct summary *summary)
{
	*history = (struct spe_history){
		.summary = summary,
		.machine = &summary__session(summary)->machines.host,
		.follows_data = summary__needs(summary, SUMMARY_NEEDS_DATA | SUMMARY_NEEDS_REMOTE_PLACE),
		.only_tid = -1,
	};
	hashmap__init_ids(&history->tasks);
	spe_renamings__init(&history->renamings);
}

static void task__delete(void *value)
{
	struct task *task = value;

	free(task->changes.at);
	free(task);
}

void spe_history__exit(struct spe_history *history)
{
	hashmap__clear_values(&history->tasks, task__delete);
	spe_renamings__exit(&history->renamings);
	for (size_t i = 0; i < history->log.nr; i++)
		put_event(&history->log.at[i]);
	block__put(history->block);
	zfree(&history->log.at);
}

static struct task *find_task(const struct spe_history *history, s32 id)
{
	struct task *task;

	return hashmap__find(&history->tasks, (long)id, &task) ? task : NULL;
}

bool spe_history__knows(const struct spe_history *history, s32 tid)
{
	return find_task(history, tid);
}

bool spe_history__has_dropped(const struct spe_history *history, s32 tid)
{
	const struct task *task = find_task(history, tid);
	struct thread *thread;

	if (!task || !task->exited || spe_array__last(&task->changes)->state > history->state)
		return false;

	thread = machine__find_thread(history->machine, -1, tid);
	thread__put(thread);
	return !thread;
}

/* Notes that the last entry of the log changes what the task @id sees. */
static int add_change(struct spe_history *history, s32 id, s32 pid)
{
	struct task *task = find_task(history, id);
	struct change *change;

	if (!task) {
		task = zalloc(sizeof(*task));
		if (!task || hashmap__add(&history->tasks, (long)id, task)) {
			free(task);
			return -ENOMEM;
		}
	}

	if (id != KERNEL_ID) {
		history->only_tid = !history->has_threads || history->only_tid == id ? id : -1;
		history->has_threads = true;
	}

	change = spe_array__push(&task->changes);
	if (!change)
		return -ENOMEM;
	task->exited = 0;
	*change = (struct change){ history->time, history->dropped + history->log.nr, pid };
	return 0;
}

static int add_entry(struct spe_history *history, const union perf_event *event, s32 pid, s32 tid)
{
	struct spe_log_entry *entry;

	if (history->dropped + history->log.nr == UINT32_MAX) {
		pr_err("The capture has more than %u task and mapping records.\n", UINT32_MAX);
		return -E2BIG;
	}

	entry = spe_array__push(&history->log);
	if (!entry)
		return -ENOMEM;
	*entry = (struct spe_log_entry){ history->time, NULL, pid, tid };
	if (event)
		entry->event = copy_event(history, event);
	return event && !entry->event ? -ENOMEM : 0;
}

int spe_history__add_thread(struct spe_history *history, s32 pid, s32 tid)
{
	int err;

	if (pid < 0 || tid < 0 || find_task(history, tid))
		return 0;

	err = add_entry(history, NULL, pid, tid);
	if (err)
		return err;
	return add_change(history, tid, pid);
}

int spe_history__add(struct spe_history *history, const union perf_event *event, u64 time)
{
	u16 cpumode = event->header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	s32 id = KERNEL_ID, pid = KERNEL_ID, mapper = -1;
	bool changes = true;
	struct task *task;
	int err;

	switch (event->header.type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		if (cpumode != PERF_RECORD_MISC_KERNEL && cpumode != PERF_RECORD_MISC_GUEST_KERNEL) {
			id = pid = event->mmap.pid;
			mapper = event->mmap.tid;
		}
		changes = history->follows_data || !(event->header.misc & PERF_RECORD_MISC_MMAP_DATA);
		break;
	case PERF_RECORD_COMM:
		id = event->comm.tid;
		pid = event->comm.pid;
		break;
	case PERF_RECORD_FORK:
		id = event->fork.tid;
		pid = event->fork.pid;
		break;
	case PERF_RECORD_KSYMBOL:
	case PERF_RECORD_BPF_EVENT:
		break;
	case PERF_RECORD_EXIT:
		task = find_task(history, event->fork.tid);
		if (task)
			task->exited = max(history->time, time);
		changes = false;
		break;
	case PERF_RECORD_SAMPLE:
		history->sample_bytes += event->header.size;
		changes = false;
		break;
	case PERF_RECORD_NAMESPACES:
	case PERF_RECORD_TEXT_POKE:
		changes = false;
		break;
	default:
		return 0;
	}

	/* A record that is out of order, or has no time, takes effect where it stands. */
	if (time != UINT64_MAX)
		history->time = max(history->time, time);

	err = add_entry(history, event, pid, id);
	if (err)
		return err;
	err = changes ? add_change(history, id, pid) : 0;
	if (err)
		return err;
	if (event->header.type == PERF_RECORD_FORK && id == pid)
		find_task(history, id)->parent = event->fork.ppid;
	err = spe_history__add_thread(history, pid, mapper);
	return err < 0 ? err : 1;
}

/* Narrows @span to the time around @time in which @id did not change. Returns its process, or -1. */
static s32 narrow(const struct spe_history *history, s32 id, u64 time, struct spe_span *span)
{
	const struct task *task = find_task(history, id);
	const struct change *change;
	size_t past;

	if (!task)
		return -1;

	/* What came before a task's first record is best told by that record. */
	past = spe_array__upto(&task->changes, time) ?: 1;
	change = &task->changes.at[past - 1];
	if (past > 1)
		span->start = max(span->start, change->time);
	span->state = max(span->state, change->state);
	if (past < task->changes.nr) {
		span->end = min(span->end, change[1].time);
		span->stale |= change[1].state <= history->state;
	}
	return change->pid;
}

/* Code that a process has inherited is named by the map of the one that wrote it. */
static void narrow_by_names(const struct spe_history *history, u64 time, struct spe_span *span)
{
	s32 pid = hashmap__size(&history->renamings.maps) ? span->pid : 0;

	for (int forks = 0; pid && forks <= MAX_FORKS; forks++) {
		const struct task *task = find_task(history, pid);

		spe_renamings__narrow(&history->renamings, pid, time, span);
		pid = task ? task->parent : 0;
	}
}

void spe_history__span(const struct spe_history *history, s32 tid, bool kernel, u64 time,
		       struct spe_span *span)
{
	*span = (struct spe_span){ .end = UINT64_MAX };
	span->pid = narrow(history, tid, time, span);
	if (kernel) {
		narrow(history, KERNEL_ID, time, span);
	} else if (span->pid >= 0) {
		if (span->pid != tid)
			narrow(history, span->pid, time, span);
		narrow_by_names(history, time, span);
	}
}

u32 spe_history__state_before(const struct spe_history *history, u64 time)
{
	/* Records without a time come before all data. */
	u32 state = history->dropped + spe_array__upto(&history->log, time ? time - 1 : 0);

	return max(state, history->state);
}

void spe_history__forget(struct spe_history *history, u64 time)
{
	struct hashmap *tasks = &history->tasks;
	struct hashmap_entry *entry, *next;
	size_t bucket;

	hashmap__for_each_entry_safe(tasks, entry, next, bucket) {
		struct task *task = entry->pvalue;
		size_t past = spe_array__upto(&task->changes, time);

		if (task->exited && task->exited < time) {
			hashmap__delete(tasks, entry->key, NULL, NULL);
			task__delete(task);
		} else if (past) {
			spe_array__drop(&task->changes, past - 1);
		}
	}
}

static int play_entry(struct spe_history *history, struct spe_log_entry *entry)
{
	struct perf_sample sample;
	struct thread *thread;
	int err;

	if (!entry->event) {
		thread = machine__findnew_thread(history->machine, entry->pid, entry->tid);
		thread__put(thread);
		return thread ? 0 : -ENOMEM;
	}

	if (entry->event->header.type == PERF_RECORD_SAMPLE) {
		history->sample_bytes -= entry->event->header.size;
		err = spe_paths__add(history->paths, entry->event);
		put_event(entry);
		return err;
	}

	perf_sample__init(&sample, /*all=*/true);
	sample.time = entry->time;
	sample.cpumode = entry->event->header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	err = summary__apply_event(history->summary, history->machine, entry->event, &sample);
	if (err < 0)
		pr_err("Cannot apply a %s record.\n", perf_event__name(entry->event->header.type));
	perf_sample__exit(&sample);
	put_event(entry);
	return err < 0 ? -EINVAL : 0;
}

int spe_history__play(struct spe_history *history, u32 state)
{
	size_t played;
	int err = 0;

	while (history->state < state && !err)
		err = play_entry(history, &history->log.at[history->state++ - history->dropped]);

	played = history->state - history->dropped;
	if (played > history->log.nr / 2) {
		spe_array__drop(&history->log, played);
		history->dropped = history->state;
	}
	return err;
}

int spe_history__play_until(struct spe_history *history, u64 time)
{
	size_t next = history->state - history->dropped;

	if (next == history->log.nr || history->log.at[next].time > time)
		return 0;
	return spe_history__play(history, history->dropped + spe_array__upto(&history->log, time));
}
