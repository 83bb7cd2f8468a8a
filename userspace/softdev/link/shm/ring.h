/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A ring of records in shared memory, with one writer and one reader, and no lock.
 *
 * The cost of a small message is the number of cache lines that move between CPUs, so the ring is
 * built to move only one. The reader polls the stamp in the next record rather than a shared index,
 * and the writer reads `consumed` only when the ring looks full. A short record such as an ACK
 * takes half a line, so that the message after it can share that line.
 *
 * Positions are byte counts that wrap at 2^32. The reader checks that each record lies within the
 * ring, so a faulty writer cannot make it read outside.
 */
#ifndef TUSSAH_SOFTDEV_LINK_SHM_RING_H
#define TUSSAH_SOFTDEV_LINK_SHM_RING_H

#include "core/platform.h"

#include <stdatomic.h>

#define RING_SIZE (256u << 10)
#define RING_LINE 64u
#define RING_MAX_PREFETCH 2200u
#define RING_SMALL_PART (16u << 10)

enum ring_reader_state {
	RING_ASLEEP,  /* the writer must ring the doorbell */
	RING_AWAKE,   /* the reader may go to sleep at any time, so the writer needs a fence */
	RING_POLLING, /* the reader will look again after it stops polling; no fence is needed */
};

struct ring {
	_Alignas(RING_LINE) _Atomic u32 consumed;
	_Alignas(RING_LINE) _Atomic u32 reader_state;
	_Atomic u32 accepts_all_forms; /* set by the reader; see enum frame_form */
	_Alignas(RING_LINE) u8 bytes[RING_SIZE];
};

enum record_flag {
	RECORD_WRAP = 1 << 0,	   /* an empty record; the next one is at the start of the ring */
	RECORD_HALF_LINE = 1 << 1, /* the next record may start in the middle of a cache line */
	RECORD_HAS_PATH = 1 << 2,
	RECORD_HAS_ICRC = 1 << 3,
	RECORD_STREAM = 1 << 4, /* more records follow, so throughput matters more than latency */
};

/* Four bits hold the device that the frame is for, and those above them an enum frame_form. */
#define RECORD_DEVICE_SHIFT 8
#define RECORD_DEVICE_MASK 15
#define RECORD_FORM_SHIFT 12

struct record_shape {
	u16 length; /* of the body */
	u16 flags;
};

struct ring_record {
	_Atomic u32 stamp; /* ring_stamp() of its position, stored last */
	struct record_shape shape;
	u8 body[];
};

struct ring_writer {
	struct ring *ring;
	u32 position, limit;
};

struct ring_reader {
	struct ring *ring;
	u32 position;
};

static inline struct ring_record *ring_at(struct ring *ring, u32 position)
{
	return (struct ring_record *)&ring->bytes[position % RING_SIZE];
}

static inline u32 ring_stamp(u32 position)
{
	return position | 1;
}

static inline u32 ring_to_end(u32 position)
{
	return RING_SIZE - position % RING_SIZE;
}

/* Returns the position of the record after this one. */
static inline u32 ring_next(u32 position, struct record_shape shape)
{
	u32 unit = shape.flags & RECORD_HALF_LINE ? RING_LINE / 2 : RING_LINE;

	if (shape.flags & RECORD_WRAP)
		return position + ring_to_end(position);
	return (position + (u32)sizeof(struct ring_record) + shape.length + unit - 1) & -unit;
}

static inline void ring_commit(struct ring_writer *writer, struct record_shape shape)
{
	u32 position = writer->position, next = ring_next(position, shape);
	struct ring_record *record = ring_at(writer->ring, position);
	_Atomic u32 *stale = &ring_at(writer->ring, next)->stamp;

	/*
	 * Old payload could look like the next record's stamp. We test before we clear it, since a
	 * write would take that cache line from the reader.
	 */
	if (atomic_load_explicit(stale, memory_order_relaxed) == ring_stamp(next))
		atomic_store_explicit(stale, 0, memory_order_relaxed);
	record->shape = shape;
	atomic_store_explicit(&record->stamp, ring_stamp(position), memory_order_release);
	writer->position = next;
}

/*
 * Prefetches, for writing, the cache lines that a stream of records like this one will need soon.
 * That would slow a long copy, which stores whole lines without reading them.
 */
static inline void ring_prefetch_write(const struct ring_writer *writer, struct record_shape shape)
{
	u32 first = writer->position + 8 * RING_LINE;
	u32 length = shape.length <= RING_MAX_PREFETCH ? shape.length : 0;

	for (u32 done = 0; done <= length; done += RING_LINE) {
		const char *ahead = (const char *)ring_at(writer->ring, first + done);

#ifdef __x86_64__
		/* Without a -march option, compilers do not emit this instruction for a prefetch.
		 */
		__asm__ volatile("prefetchw %0" : : "m"(*ahead));
#else
		__builtin_prefetch(ahead, 1);
#endif
	}
}

/*
 * Whether a small record should go back to the start early. While the reader keeps up, small
 * messages then touch only the first pages of the ring, which saves memory and cache.
 */
static inline bool ring_may_wrap_early(const struct ring_writer *writer, u32 span)
{
	u32 offset = writer->position % RING_SIZE;

	return span <= RING_SMALL_PART / 16 &&
	       offset % RING_SMALL_PART + span >= RING_SMALL_PART - RING_LINE &&
	       writer->position - atomic_load_explicit(&writer->ring->consumed,
						       memory_order_relaxed) <=
		       RING_SMALL_PART / 4;
}

/* Returns room for a body of up to `length` bytes, or NULL if the ring is full. */
static inline u8 *ring_reserve(struct ring_writer *writer, u32 length)
{
	u32 to_end = ring_to_end(writer->position), span = sizeof(struct ring_record) + length;
	bool wraps = span > to_end || ring_may_wrap_early(writer, span);
	u32 needed = span + (wraps ? to_end : 0) + 2 * RING_LINE;

	if (writer->limit - writer->position < needed) {
		writer->limit =
			atomic_load_explicit(&writer->ring->consumed, memory_order_acquire) +
			RING_SIZE;
		if (writer->limit - writer->position < needed)
			return NULL;
	}
	if (wraps)
		ring_commit(writer, (struct record_shape){ 0, RECORD_WRAP });
	return ring_at(writer->ring, writer->position)->body;
}

/* Prefetches, so that several cache lines of a stream move between the CPUs at once. */
static inline void ring_prefetch_read(const struct ring_reader *reader)
{
	__builtin_prefetch(ring_at(reader->ring, reader->position + 3 * RING_LINE));
}

static inline bool ring_has_record(const struct ring_reader *reader)
{
	return atomic_load_explicit(&ring_at(reader->ring, reader->position)->stamp,
				    memory_order_acquire) == ring_stamp(reader->position);
}

/* Returns the next record's body, or NULL if there is none or it would overrun the ring. */
static inline u8 *ring_peek(const struct ring_reader *reader, struct record_shape *shape)
{
	struct ring_record *record = ring_at(reader->ring, reader->position);

	if (!ring_has_record(reader))
		return NULL;
	*shape = record->shape;
	atomic_signal_fence(memory_order_seq_cst);
	return sizeof(*record) + shape->length <= ring_to_end(reader->position) ? record->body :
										  NULL;
}

static inline void ring_consume(struct ring_reader *reader, struct record_shape shape)
{
	reader->position = ring_next(reader->position, shape);
	atomic_store_explicit(&reader->ring->consumed, reader->position, memory_order_release);
}

#endif
