// SPDX-License-Identifier: GPL-2.0
/* Takes in an SPE capture, and decides when its buffers are decoded and resolved. */
#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include <linux/zalloc.h>

#include "util/data.h"
#include "util/debug.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/sample.h"
#include "util/session.h"
#include "util/symbol_conf.h"
#include "strobe/capture/truncated/truncated.h"
#include "strobe/aggregate/summary.h"
#include "internal.h"

/* A pipe's buffers are decoded once there are enough to share among the threads. */
#define BATCH_BYTES		(8 << 20)

/* Once samples of stacks take this much, not even a file waits for its end. */
#define SAMPLE_BYTES		(32 << 20)

/* How long a pipe waits for the data of any CPU. */
#define LONGEST_SILENCE		(3 * NSEC_PER_SEC)

/* So much data is read in order of time in well under a second. */
#define SMALL_CAPTURE_BYTES	(64 << 20)
#define MIN_PEER_LOADS		16

/* The kernel's own limit is lower. */
#define MAX_BUFFER_BYTES	(1ULL << 32)

/* The kernel multiplies ticks by a fraction of 32 bits. */
#define MAX_TIME_SHIFT		32

static struct spe *to_spe(struct miss_source *source)
{
	return container_of(source, struct spe, source);
}

/* What the first decoding needs, and a pipe tells only after its metadata. */
static int prepare(struct spe *spe)
{
	struct perf_session *session = summary__session(spe->summary);
	const struct perf_record_time_conv *conv = &session->time_conv;
	struct evsel *evsel;
	int err;

	if (spe->workers)
		return 0;

	err = spe_pmus__find_events(&spe->pmus, session);
	if (err)
		return err;

	spe_pmus__tell_facts(&spe->pmus, &spe->facts);

	/* Only now is it known whether the capture has a log of allocations. */
	spe->in_order = summary__needs(spe->summary, SUMMARY_NEEDS_EACH_SAMPLE);

	/* A task may keep its CPU for the whole recording. */
	evlist__for_each_entry(session->evlist, evsel)
		spe->queues.has_switches |= evsel->core.attr.context_switch;

	/* On arm64 the kernel gives the conversion to its own clock, whichever the event asked for. */
	spe->timed = conv->time_mult && conv->time_mult <= UINT32_MAX &&
		     conv->time_shift <= MAX_TIME_SHIFT && !spe->facts.other_clock;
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

static int find_first_time(struct spe *spe, struct spe_buffer *buffer)
{
	struct spe_record record;
	int nr = spe_buffer__peek(buffer, &spe->workers->window, &record, 1);

	buffer->first_time = nr > 0 ? spe__time_of(spe, &record) : 0;
	return min(nr, 0);
}

static int prepare_buffer(struct spe *spe, struct spe_buffer *buffer)
{
	struct perf_session *session = summary__session(spe->summary);
	int cpu = buffer->queue->cpu;

	buffer->pmu = spe_pmus__index(&spe->pmus, buffer->queue->evsel, cpu);
	if (buffer->first_time)
		summary__start_intervals(spe->summary, buffer->first_time);
	buffer->sources = spe_sources__find(spe_pmus__midr(&spe->pmus, session, cpu));
	if (buffer->sources)
		summary__provide(spe->summary, SUMMARY_NEEDS_SERVED);
	return spe__check_contexts(spe, buffer);
}

/* Puts the first @count buffers in order of time, so that the history can follow them. */
static int prepare_buffers(struct spe *spe, size_t count)
{
	struct spe_buffer *buffers = spe->buffers.at;
	int err;

	for (size_t i = 0; i < count && spe->queues.snapshots; i++) {
		err = spe__trim_snapshot(spe, &buffers[i]);
		if (err)
			return err;
		err = find_first_time(spe, &buffers[i]);
		if (err)
			return err;
	}
	if (!count)
		return 0;

	err = spe_renamings__update(&spe->history.renamings, spe->history.machine);
	if (err)
		return err;

	qsort(buffers, count, sizeof(*buffers), compare_times);
	for (size_t i = 0; i < count; i++) {
		err = prepare_buffer(spe, &buffers[i]);
		if (err)
			return err;
	}
	summary__start_intervals(spe->summary, 0);
	return 0;
}

static int finish_buffer(struct spe *spe, struct spe_buffer *buffer)
{
	struct spe_shown *shown = &spe->pmus.pmus.at[buffer->pmu].shown;
	const struct spe_seen *seen = &buffer->seen;
	struct spe_queue *queue = buffer->queue;
	int err = 0;

	shown->loads |= seen->shown.loads;
	shown->stores |= seen->shown.stores;
	shown->sources |= seen->shown.sources && buffer->sources;
	spe->bad_bytes += seen->bad_bytes;
	spe->waiting -= buffer->size;
	queue->decoded = max(queue->decoded, buffer->offset + buffer->size);
	queue->last_time = max(queue->last_time, seen->last_time);

	if (seen->counted_to) {
		summary__saw_sample(spe->summary, queue->cpu, seen->counted_from);
		summary__saw_sample(spe->summary, queue->cpu, seen->counted_to);
		if (spe->in_order)
			err = spe_merge__add(&spe->merge, buffer);
	}
	zfree(&buffer->data);
	if (err)
		return err;
	return summary__saw_aux_data(spe->summary, queue->cpu, seen->samples, buffer->first_time,
				     seen->last_time);
}

/* Moves what came before @time to the rows. @all is as for spe__resolve_tallies(). */
static int resolve(struct spe *spe, u64 time, bool all)
{
	return spe->in_order ? spe__resolve_in_order(spe, time) : spe__resolve_tallies(spe, time, all);
}

/*
 * How old a record that has not been read yet may be. A CPU keeps its records
 * until its buffer fills, and a pipe cannot wait for an idle one without end:
 * for more than LONGEST_SILENCE only if it has written since this was last asked.
 */
static u64 oldest_to_come(struct spe *spe)
{
	u64 time = spe->time - min_t(u64, spe->time, LONGEST_SILENCE);

	time = min(time, spe_queues__slowest(&spe->queues, spe->resolved));
	for (size_t i = spe->stop; i < spe->buffers.nr; i++)
		time = min(time, spe->buffers.at[i].first_time ?: time);
	spe->resolved = spe->time;
	return time;
}

/* Decodes a batch of the buffers up to @stop, and makes room in the tallies for the next. */
static int decode_batch(struct spe *spe, bool last)
{
	size_t first = spe->next;
	int err = spe__decode_batch(spe);
	u64 time;

	if (err)
		return err;

	for (size_t i = first; i < spe->next; i++) {
		err = finish_buffer(spe, &spe->buffers.at[i]);
		if (err)
			return err;
	}
	if (!spe->in_order && !spe__is_full(spe))
		return 0;

	time = spe->next < spe->stop ? spe->buffers.at[spe->next].first_time : UINT64_MAX;
	return resolve(spe, last ? time : min(time, oldest_to_come(spe)), /*all=*/false);
}

/*
 * Finding false sharing takes the records in order, which is many times slower. Unasked,
 * that is done only for a small capture in which loads were served by other cores.
 */
static int order_if_shared(struct spe *spe)
{
	struct spe_record records[SPE_BATCH];
	struct spe_cursor cursor;
	u64 from_peers = 0;
	int nr = 0;

	if (!spe->options->sharing || spe->has_decoded || spe->waiting > SMALL_CAPTURE_BYTES)
		return 0;

	for (size_t i = 0; i < spe->buffers.nr && !spe->in_order && !nr; i++) {
		spe_cursor__init(&cursor, spe, &spe->buffers.at[i], &spe->workers->window);
		while ((nr = spe_cursor__next(&cursor, records)) > 0) {
			for (int j = 0; j < nr; j++)
				from_peers += spe_cursor__served(&cursor, &records[j]) == SERVED_PEER;
		}
		spe->in_order = from_peers >= MIN_PEER_LOADS;
	}
	return nr;
}

/* Decodes the first @count buffers. With @last, no others will come. */
static int decode(struct spe *spe, size_t count, bool last)
{
	int err = prepare_buffers(spe, count);

	if (err)
		return err;

	err = last ? order_if_shared(spe) : 0;
	if (err)
		return err;

	spe->has_decoded |= count;
	for (spe->next = 0, spe->stop = count; spe->next < count;) {
		err = decode_batch(spe, last);
		if (err)
			return err;
	}
	spe_array__drop(&spe->buffers, count);
	spe_queues__prune(&spe->queues, spe_merge__oldest(&spe->merge));
	return 0;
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

	err = truncated__read_aux(summary__session(spe->summary), &data, &size, SPE_DECODE_SLACK);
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
	err = take_data(spe, buffer);
	if (err)
		return cannot_read(err);

	spe->waiting += buffer->size;
	err = find_first_time(spe, buffer);
	return err ? cannot_read(err) : SUMMARY_EVENT_TAKEN;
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

static int resolve_samples(struct spe *spe)
{
	int err = decode_ready(spe);

	if (err)
		return err;

	spe->stop = 0;
	err = resolve(spe, oldest_to_come(spe), /*all=*/false);
	spe->kept_bytes = spe->history.sample_bytes;
	return err;
}

/* A file's buffers wait for its end, when it is known exactly how old those to come are. */
static int spe__round(struct miss_source *source)
{
	struct spe *spe = to_spe(source);

	spe->round_times[spe->round++ % ROUNDS_TO_WAIT] = spe->time;
	if (spe->workers && spe->history.sample_bytes > spe->kept_bytes + SAMPLE_BYTES)
		return resolve_samples(spe);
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

/* A stack is resolved when the history has come to its moment. */
static int spe__sample(struct miss_source *source, struct evsel *evsel, struct perf_sample *sample)
{
	struct spe *spe = to_spe(source);
	int err = spe_paths__find_counters(&spe->paths);

	if (err || !spe_paths__wants(&spe->paths, evsel, sample))
		return err;

	if (sample->time != UINT64_MAX)
		spe->time = max(spe->time, sample->time);
	err = spe_history__add(&spe->history, summary__event(spe->summary), sample->time);
	return min(err, 0);
}

static int decode_rest(struct spe *spe)
{
	struct ui_progress progress;
	int err;

	ui_progress__init(&progress, spe->buffers.nr, "Decoding Arm SPE data...");
	spe->progress = &progress;
	err = decode(spe, spe->buffers.nr, true);
	if (!err)
		err = resolve(spe, UINT64_MAX, /*all=*/true);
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

	if (err)
		return err;

	err = resolve(spe, time, /*all=*/true);
	if (err)
		return err;

	err = spe__drop_idle_keys(spe);
	if (err)
		return err;

	/* One checkpoint behind, as a task runs on for a moment after the record of its exit. */
	spe_history__forget(&spe->history, spe->checked);
	spe->checked = time;
	return 0;
}

static int spe__update(struct miss_source *source, bool last)
{
	struct spe *spe = to_spe(source);
	int err = prepare(spe);

	if (err)
		return err;

	err = spe_paths__find_counters(&spe->paths);
	if (err)
		return err;
	source->shared = spe->paths.metrics;

	err = last ? decode_rest(spe) : checkpoint(spe);
	if (err)
		return err == -EINVAL ? err : cannot_read(err);

	spe__report_gaps(spe);
	spe__update_facts(spe);
	if (last && spe->bad_bytes)
		pr_warning("Warning: the Arm SPE data has bytes that are no packets; it may be damaged.\n");
	return 0;
}

static int spe__visit_instructions(struct miss_source *source, miss_instruction_fn fn, void *arg)
{
	return spe_instructions__visit(&to_spe(source)->instructions, fn, arg);
}

static void spe__delete(struct miss_source *source)
{
	struct spe *spe = to_spe(source);

	for (size_t i = 0; i < spe->buffers.nr; i++)
		free(spe->buffers.at[i].data);
	free(spe->buffers.at);
	spe_merge__exit(&spe->merge);
	spe_instructions__exit(&spe->instructions);
	spe__exit_workers(spe);
	spe_queues__exit(&spe->queues);
	spe_history__exit(&spe->history);
	spe_paths__exit(&spe->paths);
	spe_pmus__exit(&spe->pmus);
	free(spe);
}

static const struct miss_source_ops spe_ops = {
	.name = "spe",
	.auxtrace = spe__auxtrace,
	.round = spe__round,
	.sample = spe__sample,
	.event = spe__event,
	.settle = spe__update,
	.visit_instructions = spe__visit_instructions,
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
	spe->source.spe = &spe->facts;
	spe->source.hit_cycles = SPE_L1_HIT_CYCLES;
	spe->source.has_accesses = true;
	spe->summary = summary;
	spe->options = options;
	spe->fd = perf_data__fd(summary__session(summary)->data);
	spe->seekable = !fstat(spe->fd, &st) && S_ISREG(st.st_mode);
	spe->splits_functions = summary__needs(summary, SUMMARY_NEEDS_ADDRESS) || symbol_conf.addr_list;
	spe__init_event_traits(spe);
	spe_history__init(&spe->history, summary);
	spe->history.paths = &spe->paths;
	spe_queues__init(&spe->queues);
	spe_instructions__init(&spe->instructions);
	summary__provide(summary, SUMMARY_NEEDS_DATA);

	err = spe_paths__init(&spe->paths, summary, options);
	if (!err)
		err = spe_pmus__read_info(&spe->pmus, info);
	if (!err)
		return &spe->source;
	spe__delete(&spe->source);
	return ERR_PTR(err);
}
