// SPDX-License-Identifier: GPL-2.0
/* Takes in an SPE capture, and decides when its buffers are decoded and settled. */
#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "../cut/cut.h"
#include "../data.h"
#include "../debug.h"
#include "../event.h"
#include "../sample.h"
#include "../session.h"
#include "../summary/summary.h"
#include "../table/table.h"
#include "decode.h"
#include "internal.h"
#include "served.h"

/* A pipe's buffers are decoded once there are enough to share among the threads. */
#define BATCH_BYTES		(8 << 20)

/* The kernel's own limit is lower. */
#define MAX_BUFFER_BYTES	(1ULL << 32)

static struct spe *to_spe(struct miss_source *source)
{
	return container_of(source, struct spe, source);
}

/* What the first decoding needs, and a pipe tells only after its metadata. */
static int prepare(struct spe *spe)
{
	struct perf_session *session = summary__session(spe->summary);
	const struct perf_record_time_conv *conv = &session->time_conv;
	int err;

	if (spe->workers)
		return 0;

	err = spe_pmus__find_events(&spe->pmus, session);
	if (err)
		return err;

	/* On arm64 the kernel gives the conversion to its own clock, whichever the event asked for. */
	spe->timed = conv->time_mult && conv->time_shift < 64 && !spe_pmus__use_clockid(&spe->pmus);
	spe->clock.time_shift = conv->time_shift;
	spe->clock.time_mult = conv->time_mult;
	spe->clock.time_zero = conv->time_zero;
	if (event_contains(*conv, time_cycles)) {
		spe->clock.time_cycles = conv->time_cycles;
		spe->clock.time_mask = conv->time_mask;
		spe->clock.cap_user_time_short = conv->cap_user_time_short;
	}
	return spe__init_workers(spe);
}

static int compare_times(const void *left, const void *right)
{
	const struct spe_buffer *a = left, *b = right;

	return (a->first_time > b->first_time) - (a->first_time < b->first_time);
}

static void prepare_buffer(struct spe *spe, struct spe_buffer *buffer)
{
	struct perf_session *session = summary__session(spe->summary);
	int cpu = buffer->queue->cpu;

	buffer->pmu = spe_pmus__index(&spe->pmus, buffer->queue->evsel, cpu);
	if (buffer->first_time)
		summary__start_intervals(spe->summary, buffer->first_time);
	if (summary__needs(spe->summary, SUMMARY_NEEDS_SERVED))
		buffer->served = spe__served_by_code(spe_pmus__midr(&spe->pmus, session, cpu));
	if (buffer->served)
		summary__provide(spe->summary, SUMMARY_NEEDS_SERVED);
}

static int finish_buffer(struct spe *spe, struct spe_buffer *buffer)
{
	struct spe_queue *queue = buffer->queue;

	if (buffer->counted_to) {
		summary__saw_sample(spe->summary, queue->cpu, buffer->counted_from);
		summary__saw_sample(spe->summary, queue->cpu, buffer->counted_to);
	}
	queue->decoded = max(queue->decoded, buffer->offset + buffer->size);
	queue->last_time = max(queue->last_time, buffer->last_time);
	spe->waiting -= buffer->size;
	zfree(&buffer->data);
	return summary__saw_aux_data(spe->summary, queue->cpu, buffer->samples, buffer->first_time,
				     buffer->last_time);
}

/*
 * How old a record that has not been read yet may be. A CPU keeps its records
 * until its buffer fills, and a pipe cannot wait for an idle one: each is
 * waited for only if it has written since the last settlement.
 */
static u64 oldest_to_come(struct spe *spe)
{
	u64 time = min(spe_queues__slowest(&spe->queues, spe->settled), spe->time);

	for (size_t i = spe->stop; i < spe->buffers.nr; i++)
		time = min(time, spe->buffers.at[i].first_time ?: time);
	spe->settled = spe->time;
	return time;
}

/* Decodes the first @count buffers, oldest first, so that the history can follow them. */
static int decode(struct spe *spe, size_t count, bool last)
{
	struct spe_buffer *buffers = spe->buffers.at;
	size_t finished = 0;
	int err = 0;

	for (size_t i = 0; i < count && spe->queues.snapshots; i++) {
		err = spe__trim_snapshot(spe, &buffers[i]);
		if (err)
			return err;
	}
	if (count)
		qsort(buffers, count, sizeof(*buffers), compare_times);
	for (size_t i = 0; i < count; i++)
		prepare_buffer(spe, &buffers[i]);
	if (count)
		summary__start_intervals(spe->summary, 0);

	spe->next = 0;
	spe->stop = count;
	while (spe->next < count && !err) {
		u64 time;

		err = spe__decode_batch(spe);
		while (finished < spe->next)
			err = finish_buffer(spe, &buffers[finished++]) ?: err;
		if (err || !spe__is_full(spe))
			continue;

		time = spe->next < count ? buffers[spe->next].first_time : UINT64_MAX;
		err = spe__settle(spe, last ? time : min(time, oldest_to_come(spe)));
	}

	spe_array__drop(&spe->buffers, finished);
	spe_queues__prune(&spe->queues);
	return err;
}

/* A lack of memory and a limit that was passed have messages of their own. */
static int cannot_read(int err)
{
	if (err == -ENODATA)
		pr_err("The capture ends inside its Arm SPE data.\n");
	else if (err && err != -ENOMEM && err != -E2BIG)
		pr_err("Cannot read the Arm SPE data: %s\n", strerror(-err));
	return err;
}

/* Leaves a buffer in the file, or else copies it out of the pipe. */
static int take_data(struct spe *spe, struct spe_buffer *buffer)
{
	size_t size = buffer->size;
	void *data = NULL;
	off_t end;
	int err;

	if (spe->seekable) {
		end = lseek(spe->fd, buffer->size, SEEK_CUR);
		buffer->file_offset = end - buffer->size;
		return end < 0 ? -errno : 0;
	}

	err = cut__read_aux(summary__session(spe->summary), &data, &size, SPE_DECODE_SLACK);
	buffer->data = data;
	buffer->size = size;
	return err;
}

static int spe__auxtrace(struct miss_source *source, const struct perf_record_auxtrace *event)
{
	struct spe *spe = to_spe(source);
	struct spe_buffer *buffer;
	struct spe_queue *queue;
	int err = prepare(spe);

	spe->queues.per_thread = (int)event->cpu < 0;
	if (err || !event->size || !summary__wants_cpu(spe->summary, event->cpu))
		return err;
	if (event->size > MAX_BUFFER_BYTES) {
		pr_err("An Arm SPE buffer is damaged: it claims %" PRIu64 " bytes from CPU %d.\n",
		       (u64)event->size, (int)event->cpu);
		return -EINVAL;
	}

	queue = spe_queues__findnew(&spe->queues, event->cpu, event->tid);
	buffer = queue ? spe_array__push(&spe->buffers) : NULL;
	if (!buffer)
		return -ENOMEM;

	*buffer = (struct spe_buffer){
		.queue = queue,
		.offset = event->offset,
		.size = event->size,
		.round = spe->round,
		.tid = event->tid,
	};
	err = take_data(spe, buffer) ?: spe__find_first_time(spe, buffer);
	spe->waiting += buffer->size;
	return cannot_read(err) ?: SUMMARY_EVENT_TAKEN;
}

/* Decodes the buffers for which all records that explain them have been read. */
static int decode_ready(struct spe *spe)
{
	size_t ready = 0;

	while (ready < spe->buffers.nr &&
	       spe->buffers.at[ready].round + ROUNDS_TO_WAIT <= spe->round)
		ready++;
	return decode(spe, ready, false);
}

/* A file's buffers wait for its end, when it is known exactly how old those to come are. */
static int spe__round(struct miss_source *source)
{
	struct spe *spe = to_spe(source);

	spe->round_times[spe->round++ % ROUNDS_TO_WAIT] = spe->time;
	return spe->seekable || spe->waiting < BATCH_BYTES ? 0 : decode_ready(spe);
}

static int spe__event(struct miss_source *source, struct evsel *evsel, union perf_event *event,
		      struct perf_sample *sample)
{
	struct spe *spe = to_spe(source);
	int ret;

	if (sample->time != UINT64_MAX)
		spe->time = max(spe->time, sample->time);

	ret = spe_history__add(&spe->history, event, sample->time);
	if (ret)
		return ret < 0 ? ret : SUMMARY_EVENT_TAKEN;
	return spe_queues__add_event(&spe->queues, &spe->history, evsel, event, sample);
}

static void describe(struct spe *spe)
{
	bool loads = spe_pmus__record_loads(&spe->pmus), stores = spe_pmus__record_stores(&spe->pmus);
	struct miss_source *source = &spe->source;
	u64 least = UINT64_MAX, most = 0;
	char low[NUMBER_SIZE], high[NUMBER_SIZE];

	for (size_t i = 0; i < spe->pmus.pmus.nr; i++) {
		least = min(least, spe->pmus.pmus.at[i].period);
		most = max(most, spe->pmus.pmus.at[i].period);
	}
	scnprintf(spe->description, sizeof(spe->description), "Arm SPE, 1 in %s%s%s operations",
		  number__grouped(low, least), least < most ? " to " : "",
		  least < most ? number__grouped(high, most) : "");

	source->description = spe->description;
	source->population = loads == stores ? "loads and stores" : loads ? "loads" : "stores";
	for (int metric = 0; metric < MISS_NR_METRICS; metric++)
		source->measures[metric] = loads || (stores && metric != MISS_LATENCY);
}

static int decode_rest(struct spe *spe)
{
	struct ui_progress progress;
	int err;

	ui_progress__init(&progress, spe->buffers.nr, "Decoding Arm SPE data...");
	spe->progress = &progress;
	err = decode(spe, spe->buffers.nr, true) ?: spe__settle(spe, UINT64_MAX);
	spe->progress = NULL;
	ui_progress__finish();
	return err;
}

/*
 * All CPUs handed their data over ROUNDS_TO_WAIT rounds ago. At the end of the
 * first of those, perf had handed on only records from before that moment.
 */
static int checkpoint(struct spe *spe)
{
	u64 time = spe->round_times[spe->round % ROUNDS_TO_WAIT] + 1;
	int err = decode_ready(spe);

	for (unsigned int i = 0; i < spe->nr_workers && !err; i++)
		err = spe_worker__drop_idle_keys(&spe->workers[i]);
	if (!err)
		err = spe__settle(spe, time);

	/* One checkpoint behind, as a task runs on for a moment after the record of its exit. */
	spe_history__forget(&spe->history, spe->checked);
	spe->checked = time;
	return err;
}

static int spe__settle_all(struct miss_source *source, bool last)
{
	struct spe *spe = to_spe(source);
	u64 bad_bytes = 0, late = 0;
	int err = prepare(spe);

	if (err)
		return err;

	describe(spe);
	err = last ? decode_rest(spe) : checkpoint(spe);
	if (err || !last)
		return err == -EINVAL ? err : cannot_read(err);

	for (unsigned int i = 0; i < spe->nr_workers; i++) {
		bad_bytes += spe->workers[i].bad_bytes;
		late += spe->workers[i].late;
	}
	if (bad_bytes)
		pr_warning("Warning: the Arm SPE data has bytes that are no packets; it may be damaged.\n");
	if (late) {
		pr_warning("Warning: %" PRIu64 " records came down the pipe after their task had changed, and may be misplaced. A file has no such limit.\n",
			   late);
	}
	return 0;
}

static void spe__notes(struct miss_source *source, struct document *doc)
{
	const struct spe *spe = to_spe(source);

	spe_pmus__describe_filters(&spe->pmus, doc);
	if (spe->queues.snapshots)
		document__note(doc, "Recorded as snapshots: the estimates are of what they caught, not of the whole run.");
	if (spe_pmus__use_clockid(&spe->pmus))
		document__note(doc, "SPE's timestamps do not follow --clockid: records get the time at which the kernel took them.");
}

static void spe__settings(struct miss_source *source)
{
	spe_pmus__tell_settings(&to_spe(source)->pmus, to_spe(source)->summary);
}

static void spe__delete(struct miss_source *source)
{
	struct spe *spe = to_spe(source);

	for (size_t i = 0; i < spe->buffers.nr; i++)
		free(spe->buffers.at[i].data);
	free(spe->buffers.at);
	spe__exit_workers(spe);
	spe_queues__exit(&spe->queues);
	spe_history__exit(&spe->history);
	spe_pmus__exit(&spe->pmus);
	free(spe);
}

static const struct miss_source_ops spe_ops = {
	.name = "spe",
	.auxtrace = spe__auxtrace,
	.round = spe__round,
	.event = spe__event,
	.settle = spe__settle_all,
	.notes = spe__notes,
	.settings = spe__settings,
	.delete = spe__delete,
};

struct miss_source *miss_source__new_spe(struct summary *summary,
					 const struct miss_options *options,
					 const struct perf_record_auxtrace_info *info)
{
	struct spe *spe = zalloc(sizeof(*spe));
	struct stat st;
	int err;

	if (!spe)
		return ERR_PTR(-ENOMEM);

	spe->source.ops = &spe_ops;
	spe->summary = summary;
	spe->options = options;
	spe->fd = perf_data__fd(summary__session(summary)->data);
	spe->seekable = !fstat(spe->fd, &st) && S_ISREG(st.st_mode);
	spe_history__init(&spe->history);
	spe->history.follows_data = summary__needs(summary, SUMMARY_NEEDS_DATA);
	spe_queues__init(&spe->queues);
	summary__provide(summary, SUMMARY_NEEDS_DATA);

	err = spe_pmus__read_info(&spe->pmus, info);
	if (!err)
		return &spe->source;
	spe__delete(&spe->source);
	return ERR_PTR(err);
}
