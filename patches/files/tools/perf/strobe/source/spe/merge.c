// SPDX-License-Identifier: GPL-2.0
/*
 * Hands on the operations of all buffers one by one, in order of time. Only the
 * buffers that overlap in time are open at once, each with a small window.
 */
#include <errno.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "strobe/aggregate/summary.h"
#include "strobe/source/miss/sharing.h"
#include "internal.h"

#define WINDOW_SIZE	(16 << 10)

/* An open buffer. Of the @nr @records, those from @next on are not handed on yet. */
struct merge_reader {
	struct spe_cursor cursor;
	struct spe_record records[SPE_BATCH];
	int next;
	int nr;
};

/* @reader is NULL until the time of @buffer has come. */
struct merge_input {
	struct spe_buffer buffer;
	struct merge_reader *reader;
};

static void merge_input__delete(struct merge_input *input)
{
	if (!input)
		return;
	if (input->reader)
		spe_window__exit(&input->reader->cursor.window);
	free(input->reader);
	free(input->buffer.data);
	free(input);
}

void spe_merge__exit(struct spe_merge *merge)
{
	for (size_t i = 0; i < merge->inputs.nr; i++)
		merge_input__delete(merge->inputs.at[i]);
	zfree(&merge->inputs.at);
	zfree(&merge->unused.at);
	auxtrace_heap__free(&merge->heap);
}

int spe_merge__add(struct spe_merge *merge, struct spe_buffer *buffer)
{
	struct merge_input **place;

	if (merge->unused.nr)
		place = &merge->inputs.at[merge->unused.at[--merge->unused.nr]];
	else
		place = spe_array__push(&merge->inputs);
	if (!place)
		return -ENOMEM;

	*place = zalloc(sizeof(**place));
	if (!*place)
		return -ENOMEM;

	(*place)->buffer = *buffer;
	buffer->data = NULL;
	return auxtrace_heap__add(&merge->heap, place - merge->inputs.at, buffer->seen.counted_from);
}

u64 spe_merge__oldest(const struct spe_merge *merge)
{
	return merge->heap.heap_cnt ? merge->heap.heap_array[0].ordinal : UINT64_MAX;
}

static int remove_input(struct spe_merge *merge, unsigned int index)
{
	unsigned int *unused = spe_array__push(&merge->unused);

	if (!unused)
		return -ENOMEM;
	*unused = index;
	merge_input__delete(merge->inputs.at[index]);
	merge->inputs.at[index] = NULL;
	return 0;
}

static int open_input(struct spe *spe, struct merge_input *input)
{
	struct spe_window window;

	if (spe_window__init(&window, spe->fd, min_t(u64, input->buffer.size, WINDOW_SIZE)))
		return -ENOMEM;

	input->reader = zalloc(sizeof(*input->reader));
	if (!input->reader) {
		spe_window__exit(&window);
		return -ENOMEM;
	}
	spe_cursor__init(&input->reader->cursor, spe, &input->buffer, &window);
	return 0;
}

static int add_to_sharing(struct spe *spe, const struct spe_record *record, const struct spe_key *key,
			  s32 pid, unsigned int traits)
{
	const struct spe_pmu *pmu = &spe->pmus.pmus.at[key->pmu];
	const struct sharing_sample sample = {
		.time = spe__time_of(spe, record),
		.addr = record->data,
		.ip = record->pc,
		.period = pmu->period,
		.evsel = pmu->evsel,
		.pid = pid,
		.tid = key->tid,
		.cpu = key->cpu,
		.cost = spe_traits__cost(traits, spe_record__cycles(record)),
		.misc = (s64)record->pc < 0 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
		.writes = spe_type__writes(record->type),
		.missed_l1 = traits & BIT(MISS_L1D),
	};

	return spe->options->sharing ? sharing__add(spe->options->sharing, &sample) : 0;
}

static int add_record(struct spe *spe, struct spe_cursor *cursor, const struct spe_record *record,
		      u64 time)
{
	unsigned int traits = spe_cursor__traits(cursor, record);
	struct spe_key key = {
		.data = record->data,
		.tid = spe_cursor__tid(cursor, record),
		.cpu = cursor->buffer.queue->cpu,
		.pmu = cursor->buffer.pmu,
		.served = spe_cursor__served(cursor, record),
	};
	struct spe_target target;
	struct spe_span span;
	u64 end;
	int err;

	/* Even a task whose first record is yet to come does not take the machine past the others. */
	err = spe_history__play_until(&spe->history, time);
	if (err)
		return err;

	spe_history__span(&spe->history, key.tid, (s64)record->pc < 0, time, &span);
	key.named = span.named;
	if (span.stale)
		key.tid = SPE_LATE_TID;
	err = spe__find_target(spe, &key, record->pc, span.pid, time, !spe__time_of(spe, record),
			       &target, &end);
	if (err)
		return err;

	spe__add_ops(spe, &target, !(traits & BIT(SPE_STORE)), !!(traits & BIT(SPE_STORE)));
	if (traits & SPE_MISS_TRAITS)
		err = spe__add_miss(spe, &target, traits, spe_record__cycles(record));
	if (err || !target.row)
		return err;

	summary__put(target.row);
	return add_to_sharing(spe, record, &key, span.pid, traits);
}

/* Hands on the operations of an input up to the time @last, and puts it back or removes it. */
static int advance_input(struct spe *spe, unsigned int index, u64 last)
{
	struct merge_input *input = spe->merge.inputs.at[index];
	int err = input->reader ? 0 : open_input(spe, input);
	struct merge_reader *reader = input->reader;

	while (!err) {
		u64 time;

		if (reader->next == reader->nr) {
			reader->next = 0;
			reader->nr = spe_cursor__next(&reader->cursor, reader->records);
		}
		if (reader->nr < 0)
			return reader->nr;
		if (!reader->nr)
			return remove_input(&spe->merge, index);

		time = spe_cursor__time(&reader->cursor, &reader->records[reader->next]);
		if (time > last)
			return auxtrace_heap__add(&spe->merge.heap, index, time);
		err = add_record(spe, &reader->cursor, &reader->records[reader->next++], time);
	}
	return err;
}

int spe__resolve_in_order(struct spe *spe, u64 time)
{
	struct spe_merge *merge = &spe->merge;
	/* At the end of the capture, also the operations that have no time. */
	u64 last = time == UINT64_MAX ? time : time - !!time;

	while (merge->heap.heap_cnt && spe_merge__oldest(merge) <= last) {
		unsigned int index = merge->heap.heap_array[0].queue_nr;
		int err;

		auxtrace_heap__pop(&merge->heap);
		err = advance_input(spe, index, min(last, spe_merge__oldest(merge)));
		if (err)
			return err;
	}
	return spe_history__play_until(&spe->history, last);
}
