// SPDX-License-Identifier: GPL-2.0
/* The spaces and marks of one task's event, whatever happens to the event meanwhile. */
#include <linux/bpf.h>
#include <linux/bpf_perf_event.h>
#include <signal.h>
#include <stddef.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "sources.h"

#define PERIODS		100

TEST_F(source, alternation)
{
	struct capture *cap = capture_open(&self->attr, -1, -1);
	struct legs legs;

	ASSERT_EQ(0, capture_strobe(cap, plain_strobe()));
	capture_run(cap, PERIODS * PERIOD);
	legs = capture_legs(cap, getpid());

	EXPECT_REGULAR(legs);
	EXPECT_NEAR(PERIODS, legs.spaces.nr, 1);
	EXPECT_NEAR(PERIODS, legs.marks.nr, 1);
	EXPECT_EQ(PERIOD - MARK, cap->samples[0].period);
	EXPECT_EQ(PERIOD - MARK, legs.spaces.min);
	EXPECT_EQ(PERIOD - MARK, legs.spaces.max);
	EXPECT_EQ(MARK, legs.marks.min);
	EXPECT_EQ(MARK, legs.marks.max);
	TH_LOG("windows of %lld to %lld for a mark of %lld",
	       legs.windows.min, legs.windows.max, MARK);
}

TEST_F(source, unstrobed)
{
	struct capture *cap = capture_open(&self->attr, -1, -1);

	capture_run(cap, PERIODS * PERIOD);

	EXPECT_NEAR(PERIODS, cap->nr, 1);
	for (int i = 0; i < cap->nr; i++)
		ASSERT_EQ(PERIOD, cap->samples[i].period);
}

TEST_F(source, shortest_mark)
{
	struct capture *cap = capture_open(&self->attr, -1, -1);
	struct perf_event_strobe strobe = plain_strobe();
	struct legs legs;

	strobe.mark = self->is_clock ? CLOCK_FLOOR : 300;
	ASSERT_EQ(0, capture_strobe(cap, strobe));
	capture_run(cap, PERIODS * PERIOD);
	legs = capture_legs(cap, getpid());

	EXPECT_REGULAR(legs);
	EXPECT_NEAR(PERIODS, legs.marks.nr, 1);
	TH_LOG("windows of %lld to %lld for a mark of %lld",
	       legs.windows.min, legs.windows.max, strobe.mark);
}

/* The margins are 5 standard deviations of the mean of 400 uniform draws. */
TEST_F(source, jitter)
{
	struct capture *cap = capture_open(&self->attr, -1, -1);
	struct perf_event_strobe strobe = plain_strobe();
	const __s64 jitter = PERIOD / 2, mark_jitter = MARK / 2;
	struct legs legs;

	strobe.jitter = jitter;
	strobe.mark_jitter = mark_jitter;
	ASSERT_EQ(0, capture_strobe(cap, strobe));
	capture_run(cap, 400 * PERIOD);
	legs = capture_legs(cap, getpid());

	EXPECT_REGULAR(legs);
	EXPECT_NEAR(PERIOD - MARK, mean(legs.spaces), jitter / 7);
	EXPECT_NEAR(PERIOD - MARK - jitter * 9 / 10, legs.spaces.min, jitter / 10);
	EXPECT_NEAR(PERIOD - MARK + jitter * 9 / 10, legs.spaces.max, jitter / 10);
	EXPECT_NEAR(MARK, mean(legs.marks), mark_jitter / 7);
	EXPECT_NEAR(MARK - mark_jitter * 9 / 10, legs.marks.min, mark_jitter / 10);
	EXPECT_NEAR(MARK + mark_jitter * 9 / 10, legs.marks.max, mark_jitter / 10);
	EXPECT_GT(legs.windows.max - legs.windows.min, mark_jitter);
}

/* A draw that is off by one is lost in a wide jitter, but not in the narrowest. */
TEST_F(source, jitter_is_symmetric)
{
	struct capture *cap = capture_open(&self->attr, -1, -1);
	struct perf_event_strobe strobe = plain_strobe();
	struct legs legs;

	strobe.jitter = 1;
	strobe.mark_jitter = 1;
	ASSERT_EQ(0, capture_strobe(cap, strobe));
	capture_run(cap, PERIODS * PERIOD);
	legs = capture_legs(cap, getpid());

	EXPECT_EQ(PERIOD - MARK - 1, legs.spaces.min);
	EXPECT_EQ(PERIOD - MARK + 1, legs.spaces.max);
	EXPECT_EQ(MARK - 1, legs.marks.min);
	EXPECT_EQ(MARK + 1, legs.marks.max);
}

TEST_F(source, burst)
{
	struct capture *cap = capture_open(&self->attr, -1, -1);
	struct perf_event_strobe strobe = plain_strobe();
	struct legs legs;

	strobe.burst = 3;
	ASSERT_EQ(0, capture_strobe(cap, strobe));
	capture_run(cap, PERIODS * PERIOD);
	legs = capture_legs(cap, getpid());

	EXPECT_REGULAR(legs);
	EXPECT_NEAR(PERIODS, legs.spaces.nr, 1);
	EXPECT_NEAR(3 * PERIODS, legs.marks.nr, 3);
	EXPECT_EQ(PERIOD - 3 * MARK, mean(legs.spaces));
}

TEST_F(source, random_start)
{
	const int runs = 100;
	int quarters[4] = {};

	for (int i = 0; i < runs; i++) {
		struct capture *cap = capture_open(&self->attr, -1, -1);
		__s64 first;

		ASSERT_EQ(0, capture_strobe(cap, plain_strobe()));
		capture_run(cap, PERIOD + SKID);
		ASSERT_GT(cap->nr, 0);
		first = cap->samples[0].count;
		quarters[first < PERIOD ? first * 4 / PERIOD : 3]++;
		capture_close(cap);
	}
	for (int i = 0; i < 4; i++)
		EXPECT_NEAR(runs / 4, quarters[i], runs / 5);
}

TEST_F(source, sibling)
{
	int leader = open_counter(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, -1, true);
	struct capture *cap;
	struct legs legs;

	ASSERT_GE(leader, 0);
	self->attr.disabled = 0;
	cap = capture_open(&self->attr, -1, leader);
	ASSERT_EQ(0, capture_strobe(cap, plain_strobe()));
	capture_run(cap, PERIODS * PERIOD);
	legs = capture_legs(cap, getpid());

	EXPECT_REGULAR(legs);
	EXPECT_NEAR(PERIODS, legs.marks.nr, 1);
}

/* Run for @count, giving the CPU to another process several times a period. */
static void run_with_switches(struct capture *cap, __s64 count)
{
	pid_t other = fork();

	while (!other)
		sched_yield();

	capture_enable(cap);
	while (read_event(cap->fd).count < count) {
		spin(rand() % 4000);
		sched_yield();
	}
	capture_collect(cap);

	if (other > 0) {
		kill(other, SIGKILL);
		waitpid(other, NULL, 0);
	}
}

TEST_F(source, context_switches)
{
	struct capture *cap = capture_open(&self->attr, -1, -1);
	struct perf_event_strobe strobe = plain_strobe();
	struct rusage usage;
	struct legs legs;

	/* Long enough for most marks to hold a switch. */
	strobe.mark = PERIOD / 5;
	ASSERT_EQ(0, capture_strobe(cap, strobe));
	run_with_switches(cap, PERIODS / 2 * PERIOD);
	legs = capture_legs(cap, getpid());

	ASSERT_EQ(0, getrusage(RUSAGE_SELF, &usage));
	EXPECT_GT(usage.ru_nivcsw, PERIODS);
	EXPECT_REGULAR(legs);
	EXPECT_NEAR(PERIODS / 2, legs.marks.nr, 1);
}

/*
 * A counter that overflows while it is being switched out gives no sample, and a
 * clock that hits an excluded mode gives none. Neither may lead to a false mark.
 */
TEST_F(source, dropped_overflows)
{
	struct capture *cap;
	struct legs legs;

	self->attr.exclude_kernel = self->is_clock;
	cap = capture_open(&self->attr, -1, -1);
	ASSERT_EQ(0, capture_strobe(cap, plain_strobe()));
	run_with_switches(cap, 2 * PERIODS * PERIOD);
	legs = capture_legs(cap, getpid());

	TH_LOG("%lld spaces, %lld marks", legs.spaces.nr, legs.marks.nr);
	EXPECT_GT(legs.marks.nr, 0);
	EXPECT_EQ(0, legs.false_marks);
	if (!self->is_clock)
		EXPECT_NEAR(0, legs.drift, 2 * SKID);
}

TEST_F(source, multiplexing)
{
	int leader = open_counter(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, -1, true);
	struct reading reading;
	struct capture *cap;
	struct legs legs;

	/* A clock is multiplexed only along with a counter. */
	if (leader < 0)
		SKIP(return, "needs a cycle counter");

	self->attr.disabled = 0;
	cap = capture_open(&self->attr, -1, leader);
	ASSERT_EQ(0, capture_strobe(cap, plain_strobe()));
	for (int i = 0; i < 32; i++)
		ASSERT_LE(0, open_counter(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, -1, false));
	capture_run(cap, PERIODS / 2 * PERIOD);
	legs = capture_legs(cap, getpid());
	reading = read_event(cap->fd);

	EXPECT_LT(reading.running, reading.enabled * 3 / 4);
	if (self->is_clock) {
		/* A clock counts on while a rotation keeps its timer waiting. */
		EXPECT_NEAR(PERIODS / 2, legs.marks.nr, 5);
		EXPECT_LE(legs.windows.max, MARK + PERIOD / 2 + SKID);
		EXPECT_NEAR(0, legs.drift, PERIOD / 2 + SKID);
	} else {
		EXPECT_NEAR(PERIODS / 2, legs.marks.nr, 1);
		EXPECT_REGULAR(legs);
	}
}

TEST_F(source, disable_enable)
{
	struct capture *cap = capture_open(&self->attr, -1, -1);
	struct perf_event_strobe strobe = plain_strobe();
	struct legs legs;

	strobe.mark = PERIOD / 5;
	ASSERT_EQ(0, capture_strobe(cap, strobe));
	while (read_event(cap->fd).count < PERIODS / 2 * PERIOD) {
		capture_enable(cap);
		spin(rand() % 8000);
		ASSERT_EQ(0, ioctl(cap->fd, PERF_EVENT_IOC_DISABLE, 0));
		spin(2000);
	}
	capture_collect(cap);
	legs = capture_legs(cap, getpid());

	EXPECT_REGULAR(legs);
	EXPECT_NEAR(PERIODS / 2, legs.marks.nr, 1);
}

TEST_F(source, reset)
{
	struct capture *cap = capture_open(&self->attr, -1, -1);
	struct legs legs;

	ASSERT_EQ(0, capture_strobe(cap, plain_strobe()));
	capture_run(cap, 10 * PERIOD);
	ASSERT_EQ(0, ioctl(cap->fd, PERF_EVENT_IOC_RESET, 0));
	capture_run(cap, 10 * PERIOD);
	legs = capture_legs(cap, getpid());

	EXPECT_REGULAR(legs);
	EXPECT_EQ(PERIOD - MARK, legs.spaces.min);
	EXPECT_EQ(PERIOD - MARK, legs.spaces.max);
}

TEST_F(source, new_period)
{
	struct capture *cap = capture_open(&self->attr, -1, -1);
	__u64 period = 2 * MARK;
	struct legs legs;

	ASSERT_EQ(0, capture_strobe(cap, plain_strobe()));
	EXPECT_EQ(-1, ioctl(cap->fd, PERF_EVENT_IOC_PERIOD, &period));
	EXPECT_EQ(EINVAL, errno);
	capture_run(cap, 10 * PERIOD);
	EXPECT_EQ(PERIOD - MARK, mean(capture_legs(cap, getpid()).spaces));

	for (int running = 0; running <= 1; running++) {
		period = (2 + running) * PERIOD;
		if (running)
			capture_enable(cap);
		ASSERT_EQ(0, ioctl(cap->fd, PERF_EVENT_IOC_PERIOD, &period));
		capture_run(cap, 20 * period);

		/* The old period may have ended once more. */
		while (cap->nr && cap->samples[0].period != period - MARK)
			memmove(cap->samples, cap->samples + 1, --cap->nr * sizeof(struct sample));
		legs = capture_legs(cap, getpid());

		EXPECT_REGULAR(legs);
		EXPECT_NEAR(20, legs.marks.nr, 1);
		EXPECT_EQ(period - MARK, mean(legs.spaces));
	}
}

/* Once the estimator has settled, there must be @freq periods a second. */
static void expect_frequency(struct __test_metadata *_metadata, struct capture *cap, int freq)
{
	int short_spaces = 0;
	struct legs legs;
	__s64 elapsed;

	capture_run(cap, 300 * PERIOD);
	capture_run(cap, 200 * PERIOD);
	legs = capture_legs(cap, getpid());
	ASSERT_GT(cap->nr, 0);
	elapsed = cap->samples[cap->nr - 1].time - cap->samples[0].time;

	EXPECT_EQ(0, legs.false_marks);
	EXPECT_NEAR(freq, legs.spaces.nr * 1000000000 / elapsed, freq / 20);
	EXPECT_NEAR(legs.spaces.nr * cap->strobe.burst, legs.marks.nr, legs.marks.nr / 20);

	/* The estimator goes by the wall clock: another task's turn shortens a space or two. */
	for (const struct sample *s = cap->samples; s < cap->samples + cap->nr; s++)
		if (s->period > cap->strobe.mark && s->period < mean(legs.spaces) * 4 / 5)
			short_spaces++;
	EXPECT_LE(short_spaces, legs.spaces.nr / 20);
}

TEST_F(source, frequency)
{
	struct perf_event_strobe strobe = plain_strobe();
	struct capture *cap;
	__u64 freq = 500;

	self->attr.freq = 1;
	self->attr.sample_freq = 1000;
	cap = capture_open(&self->attr, -1, -1);
	/* An estimator that missed these marks would be off by a fifth. */
	strobe.burst = 2;
	strobe.mark = PERIOD / 10;
	ASSERT_EQ(0, capture_strobe(cap, strobe));
	expect_frequency(_metadata, cap, 1000);

	/* A clock has turned its frequency into a period for good. */
	if (self->is_clock)
		return;
	ASSERT_EQ(0, ioctl(cap->fd, PERF_EVENT_IOC_PERIOD, &freq));
	expect_frequency(_metadata, cap, freq);
}

/* The period must stay at two marks, though the frequency asks for less. */
static void expect_least_period(struct __test_metadata *_metadata, struct perf_event_attr attr,
				__s64 mark, int periods)
{
	bool is_clock = attr.type == PERF_TYPE_SOFTWARE;
	struct perf_event_strobe strobe = plain_strobe();
	struct capture *cap;
	struct legs legs;

	attr.freq = 1;
	attr.sample_freq = 2000;
	cap = capture_open(&attr, -1, -1);
	strobe.mark = mark;
	ASSERT_EQ(is_clock ? EINVAL : 0, capture_strobe(cap, strobe));
	if (is_clock)
		return;

	capture_run(cap, periods * 2 * mark);
	legs = capture_legs(cap, getpid());

	EXPECT_REGULAR(legs);
	EXPECT_NEAR(periods, legs.marks.nr, 1);
}

TEST_F(source, frequency_too_high_for_marks)
{
	expect_least_period(_metadata, self->attr, 2 * PERIOD, PERIODS / 4);
}

/* The estimator also runs on each tick, with no overflow in between. */
TEST_F(source, frequency_with_marks_of_many_ticks)
{
	expect_least_period(_metadata, self->attr, 300 * PERIOD, 3);
}

/* A filter that keeps the samples whose period compares to MARK by @jump. */
static int load_filter(__u8 jump)
{
	const struct bpf_insn insns[] = {
		{ .code = BPF_LDX | BPF_MEM | BPF_DW, .dst_reg = 1, .src_reg = 1,
		  .off = offsetof(struct bpf_perf_event_data, sample_period) },
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = 0, .imm = 1 },
		{ .code = BPF_JMP | jump | BPF_K, .dst_reg = 1, .off = 1, .imm = MARK },
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = 0, .imm = 0 },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.prog_type = BPF_PROG_TYPE_PERF_EVENT;
	attr.insns = (unsigned long)insns;
	attr.insn_cnt = ARRAY_SIZE(insns);
	attr.license = (unsigned long)"GPL";
	return syscall(__NR_bpf, BPF_PROG_LOAD, &attr, sizeof(attr));
}

/* Were a dropped sample not to end its leg, the other kind would never come. */
TEST_F(source, bpf_filter)
{
	for (int marks = 0; marks <= 1; marks++) {
		struct capture *cap = capture_open(&self->attr, -1, -1);
		int filter = load_filter(marks ? BPF_JLE : BPF_JGT);

		if (filter < 0)
			SKIP(return, "cannot load a BPF program: %s", strerror(errno));

		ASSERT_EQ(0, ioctl(cap->fd, PERF_EVENT_IOC_SET_BPF, filter));
		ASSERT_EQ(0, capture_strobe(cap, plain_strobe()));
		capture_run(cap, PERIODS / 2 * PERIOD);

		EXPECT_NEAR(PERIODS / 2, cap->nr, 1);
		for (int i = 0; i < cap->nr; i++)
			ASSERT_EQ(marks ? MARK : PERIOD - MARK, cap->samples[i].period);
	}
}

TEST_HARNESS_MAIN
