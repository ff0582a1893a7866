// SPDX-License-Identifier: GPL-2.0
/* Random events, and the calls that Linux already had for them. */
#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "stress.h"

#define SHORTEST_PERIOD	300000
#define LONGEST_PERIOD	10000000

static void draw_attr(struct perf_event_attr *attr, bool is_leader)
{
	*attr = (struct perf_event_attr) {
		.size		= sizeof(*attr),
		.type		= PERF_TYPE_HARDWARE,
		.config		= PERF_COUNT_HW_CPU_CYCLES,
		.sample_type	= PERF_SAMPLE_TID | PERF_SAMPLE_PERIOD,
		.read_format	= PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING |
				  PERF_FORMAT_GROUP,
	};

	if (one_in(3)) {
		attr->type = PERF_TYPE_SOFTWARE;
		attr->config = one_in(2) ? PERF_COUNT_SW_CPU_CLOCK : PERF_COUNT_SW_TASK_CLOCK;
	}
	if (is_leader || one_in(4)) {
		attr->freq = one_in(5);
		attr->sample_period = attr->freq ? 100 + below(400) :
						   spread(SHORTEST_PERIOD, LONGEST_PERIOD);
	}
	if (!one_in(10))
		attr->sample_type |= PERF_SAMPLE_READ;
	if (one_in(8))
		attr->sample_type |= PERF_SAMPLE_CALLCHAIN;

	attr->exclude_kernel = getuid() || one_in(2);
	attr->disabled = is_leader || one_in(8);
	attr->pinned = is_leader && one_in(16);
	attr->exclusive = is_leader && one_in(32);
}

/* Returns the flags for perf_event_open(). */
static int draw_scope(struct event *event, pid_t target)
{
	struct perf_event_attr *attr = &event->attr;

	if (!getuid() && one_in(5)) {
		event->pid = -1;
		event->cpu = below(nr_cpus());
		return one_in(2) ? PERF_FLAG_PID_CGROUP : 0;
	}

	event->pid = target;
	attr->inherit = !one_in(3);
	attr->inherit_thread = attr->inherit && one_in(8);
	attr->inherit_stat = attr->inherit && one_in(8);
	attr->enable_on_exec = one_in(3);
	attr->remove_on_exec = !attr->enable_on_exec && one_in(8);
	/* An inherited event can only have a buffer if it stays on one CPU. */
	event->cpu = one_in(attr->inherit ? 4 : 2) ? -1 : (int)below(nr_cpus());
	return 0;
}

static void share_scope(struct event *event, const struct event *leader)
{
	event->pid = leader->pid;
	event->cpu = leader->cpu;
	event->attr.inherit = leader->attr.inherit;
	event->attr.inherit_thread = leader->attr.inherit_thread;
}

static void tally_leader(const struct event *event, int flags)
{
	tally(is_clock(event) ? OPEN_CLOCK : OPEN_COUNTER);
	if (event->attr.inherit)
		tally(OPEN_INHERITED);
	if (event->attr.freq)
		tally(OPEN_FREQUENCY);
	if (event->pid < 0)
		tally(flags ? OPEN_CGROUP : OPEN_CPU);
}

/* This can fail: the target may have gone, or the CPU, or a group may be full. */
void event_open(struct event *event, pid_t target, struct event *leader)
{
	int flags = 0, cgroup = -1;

	event->odd_period = false;
	event->strobed = false;
	draw_attr(&event->attr, !leader);
	if (leader)
		share_scope(event, leader);
	else
		flags = draw_scope(event, target);

	if (flags)
		cgroup = open("/sys/fs/cgroup", O_RDONLY | O_CLOEXEC);
	event->fd = syscall(SYS_perf_event_open, &event->attr, flags ? cgroup : event->pid,
			    event->cpu, leader ? leader->fd : -1, flags | PERF_FLAG_FD_CLOEXEC);
	if (flags)
		close(cgroup);
	if (event->fd < 0)
		return;

	if (!leader)
		tally_leader(event, flags);
	ring_map(event);
}

/* An event that only takes up a counter. Returns its descriptor, or -1. */
int ballast_open(pid_t target)
{
	struct perf_event_attr attr = {
		.size		= sizeof(attr),
		.type		= PERF_TYPE_HARDWARE,
		.config		= PERF_COUNT_HW_CPU_CYCLES,
		.inherit	= one_in(2),
		.exclude_kernel	= 1,
	};

	return syscall(SYS_perf_event_open, &attr, target, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

static void event_read(struct event *event)
{
	struct { __u64 nr, enabled, running, values[16]; } group;

	/* A pinned event that lost its counter reads nothing, nor does a group that is changing. */
	if (read(event->fd, &group, sizeof(group)) <= 0)
		return;
	tally(READ);

	/* An event that is tied to a CPU also waits while its task runs elsewhere. */
	if (event->strobed && !is_clock(event) && event->cpu < 0 &&
	    group.running && group.running < group.enabled)
		tally(MULTIPLEX);
}

void event_close(struct event *event)
{
	if (event->fd < 0)
		return;

	if (one_in(2))
		event_read(event);
	ring_unmap(event);
	close(event->fd);
	event->fd = -1;
	tally(CLOSE);
}

static void switch_event(struct event *event, unsigned long request, enum kind kind)
{
	if (ioctl(event->fd, request, one_in(2) ? PERF_IOC_FLAG_GROUP : 0))
		fail("ioctl %#lx: %m", request);
	tally(kind);
}

void event_enable(struct event *event)
{
	switch_event(event, PERF_EVENT_IOC_ENABLE, ENABLE);
}

static void event_disable(struct event *event)
{
	switch_event(event, PERF_EVENT_IOC_DISABLE, DISABLE);
}

static void event_reset(struct event *event)
{
	switch_event(event, PERF_EVENT_IOC_RESET, RESET);
}

static void event_refresh(struct event *event)
{
	if (!ioctl(event->fd, PERF_EVENT_IOC_REFRESH, 1 + below(8)))
		tally(REFRESH);
}

static __u64 draw_period(struct event *event)
{
	__u64 value = has_frequency(event) ? event->attr.sample_freq : nominal_period(event);
	const __u64 odd[] = { 0, value / 4, MAX_PERIOD, MAX_PERIOD + 1, 1ULL << 63, -1ULL };

	if (!one_in(4))
		return value + below(value);

	event->odd_period = true;
	if (event->strobed && one_in(2))
		return spread(1, value);
	return odd[below(ARRAY_SIZE(odd))];
}

static void event_set_period(struct event *event)
{
	bool strobed = event->strobed;
	__u64 period = draw_period(event);

	if (ioctl(event->fd, PERF_EVENT_IOC_PERIOD, &period)) {
		if (errno != EINVAL)
			fail("a period of %llu: %m", period);
		tally(PERIOD_REFUSED);
		return;
	}
	if (strobed && period > MAX_PERIOD)
		fail("a strobed event took a period of %llu", period);
	tally(PERIOD);
}

void event_use(struct event *event)
{
	static void (*const calls[])(struct event *) = {
		event_strobe, event_strobe, event_enable, event_enable, event_enable, event_disable,
		event_set_period, event_set_period, event_read, event_read, event_reset,
		event_refresh,
	};

	calls[below(ARRAY_SIZE(calls))](event);
}
