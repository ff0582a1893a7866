// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "capture.h"

/* What any user may lock. */
#define RING_BYTES	(512 * 1024)

struct sample_record {
	struct perf_event_header header;
	__u32 pid, tid;
	__u64 time;
	__u64 period;
	struct reading reading;
};

/*
 * Cycles leave the kernel out, where a driver can drop an overflow. Clocks take
 * it in, as they drop the samples that hit an excluded mode.
 */
struct perf_event_attr sampling_attr(__u32 type, __u64 config)
{
	return (struct perf_event_attr) {
		.size = sizeof(struct perf_event_attr),
		.type = type,
		.config = config,
		.sample_period = PERIOD,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD |
			       PERF_SAMPLE_READ,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		.disabled = 1,
		.exclude_kernel = type == PERF_TYPE_HARDWARE,
	};
}

int open_event(struct perf_event_attr *attr, int cpu, int leader)
{
	return syscall(__NR_perf_event_open, attr, 0, cpu, leader, 0);
}

int open_counter(__u32 type, __u64 config, int leader, bool disabled)
{
	struct perf_event_attr attr = sampling_attr(type, config);

	attr.sample_period = 0;
	attr.disabled = disabled;
	return open_event(&attr, -1, leader);
}

struct perf_event_strobe plain_strobe(void)
{
	return (struct perf_event_strobe) {
		.size = sizeof(struct perf_event_strobe),
		.burst = 1,
		.mark = MARK,
	};
}

struct reading read_event(int fd)
{
	struct reading reading;

	if (read(fd, &reading, sizeof(reading)) != sizeof(reading))
		err(1, "read");
	return reading;
}

int pin_to_cpu(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "sched_setaffinity");
	return cpu;
}

void spin(long loops)
{
	while (loops--)
		asm volatile("");
}

void spin_until(int fd, __s64 count)
{
	while (read_event(fd).count < count)
		spin(10000);
}

struct capture *capture_open(struct perf_event_attr *attr, int cpu, int leader)
{
	struct capture *cap = malloc(sizeof(*cap));

	if (!cap)
		err(1, "malloc");

	cap->nr = 0;
	cap->throttles = 0;
	cap->fd = open_event(attr, cpu, leader);
	if (cap->fd < 0)
		err(1, "perf_event_open");

	cap->leader = leader < 0 ? cap->fd : leader;
	cap->ring = mmap(NULL, getpagesize() + RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED,
			 cap->fd, 0);
	if (cap->ring == MAP_FAILED)
		err(1, "mmap");
	return cap;
}

/* Returns 0 or errno. */
int capture_strobe(struct capture *cap, struct perf_event_strobe strobe)
{
	if (ioctl(cap->fd, PERF_EVENT_IOC_STROBE, &strobe))
		return errno;

	cap->strobe = strobe;
	return 0;
}

void capture_enable(struct capture *cap)
{
	if (ioctl(cap->leader, PERF_EVENT_IOC_ENABLE, 0))
		err(1, "PERF_EVENT_IOC_ENABLE");
}

/* Disable the event and take the records since the last call. The ring must not wrap. */
void capture_collect(struct capture *cap)
{
	const char *data = (char *)cap->ring + cap->ring->data_offset;
	bool throttled = false;
	__u64 head;

	if (ioctl(cap->leader, PERF_EVENT_IOC_DISABLE, 0))
		err(1, "PERF_EVENT_IOC_DISABLE");

	head = __atomic_load_n(&cap->ring->data_head, __ATOMIC_ACQUIRE);
	if (head > RING_BYTES - sizeof(struct sample_record) * 2)
		errx(1, "the ring is full: far more samples than expected");

	cap->nr = 0;
	cap->throttles = 0;
	while (cap->ring->data_tail < head) {
		const struct sample_record *record = (void *)(data + cap->ring->data_tail);

		cap->ring->data_tail += record->header.size;
		if (record->header.type == PERF_RECORD_THROTTLE)
			cap->throttles++;
		if (record->header.type == PERF_RECORD_UNTHROTTLE)
			throttled = true;
		if (record->header.type != PERF_RECORD_SAMPLE)
			continue;

		cap->samples[cap->nr++] = (struct sample) {
			.tid = record->tid,
			.time = record->time,
			.period = record->period,
			.count = record->reading.count,
			.after_throttle = throttled,
		};
		throttled = false;
	}
}

/* Sample a loop until the event has counted @count more. */
void capture_run(struct capture *cap, __s64 count)
{
	__s64 start = read_event(cap->fd).count;

	capture_enable(cap);
	spin_until(cap->fd, start + count);
	capture_collect(cap);
}

void capture_close(struct capture *cap)
{
	munmap(cap->ring, getpagesize() + RING_BYTES);
	close(cap->fd);
	free(cap);
}

void spread_add(struct spread *spread, __s64 value)
{
	if (!spread->nr)
		spread->first = value;
	if (!spread->nr || value < spread->min)
		spread->min = value;
	if (!spread->nr || value > spread->max)
		spread->max = value;
	spread->nr++;
	spread->sum += value;
}

struct legs capture_legs(const struct capture *cap, pid_t tid)
{
	const __s64 longest_mark = cap->strobe.mark + cap->strobe.mark_jitter;
	const struct sample *last = NULL;
	struct legs legs = {};
	int marks_due = 0;

	for (const struct sample *s = cap->samples; s < cap->samples + cap->nr; s++) {
		bool is_mark = s->period <= longest_mark;

		if (s->tid != tid || (is_mark && !last))
			continue;

		if (is_mark ? marks_due <= 0 : marks_due > 0)
			legs.out_of_turn++;
		if (last)
			legs.drift += s->period - (s->count - last->count);

		if (is_mark) {
			__s64 window = s->count - last->count;

			spread_add(&legs.marks, s->period);
			spread_add(&legs.windows, window);
			if (window < s->period * 9 / 10 || window > s->period + SKID)
				legs.false_marks++;
			marks_due--;
		} else {
			spread_add(&legs.spaces, s->period);
			marks_due = cap->strobe.burst;
		}
		last = s;
	}
	return legs;
}
