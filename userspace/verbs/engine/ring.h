/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A queue of records in shared memory, with one writer and one reader. The reader watches the next
 * record's own length and not a shared index, so a small message costs it one cache line.
 */
#ifndef TUSSAH_VERBS_ENGINE_RING_H
#define TUSSAH_VERBS_ENGINE_RING_H

#include "core/platform.h"

#include <stdatomic.h>

#define RING_SIZE (256u << 10)
#define RING_LINE 64u
#define RING_WRAP (~0u)

struct ring {
	_Alignas(RING_LINE) _Atomic u32 consumed;
	/* 0 asks the writer to ring the doorbell, and to set this. */
	_Alignas(RING_LINE) _Atomic u32 awake;
	_Alignas(RING_LINE) u8 bytes[RING_SIZE];
};

struct record {
	_Atomic u32 length; /* of `body`; 0 until it is written */
	u32 flags;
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

static inline struct record *ring_at(struct ring *ring, u32 position)
{
	return (struct record *)&ring->bytes[position % RING_SIZE];
}

static inline u32 ring_span(u32 length)
{
	return (sizeof(struct record) + length + RING_LINE - 1) & ~(RING_LINE - 1);
}

static inline void ring_publish(struct ring_writer *writer, u32 length, u32 span)
{
	struct record *record = ring_at(writer->ring, writer->position);

	writer->position += span;
	atomic_store_explicit(&ring_at(writer->ring, writer->position)->length, 0,
			      memory_order_relaxed);
	atomic_store_explicit(&record->length, length, memory_order_release);
}

/* Room for a record of up to `length`, or NULL. */
static inline struct record *ring_reserve(struct ring_writer *writer, u32 length)
{
	u32 to_end = RING_SIZE - writer->position % RING_SIZE, span = ring_span(length);
	u32 needed = span + (span > to_end ? to_end : 0) + RING_LINE;

	if (writer->limit - writer->position < needed) {
		writer->limit =
			atomic_load_explicit(&writer->ring->consumed, memory_order_acquire) +
			RING_SIZE;
		if (writer->limit - writer->position < needed)
			return NULL;
	}
	if (span > to_end)
		ring_publish(writer, RING_WRAP, to_end);
	return ring_at(writer->ring, writer->position);
}

static inline void ring_commit(struct ring_writer *writer, u32 length)
{
	ring_publish(writer, length, ring_span(length));
}

/* The next record and its length, which lies within the ring whatever the writer did; or NULL. */
static inline const struct record *ring_peek(struct ring_reader *reader, u32 *length)
{
	struct record *record = ring_at(reader->ring, reader->position);
	u32 to_end = RING_SIZE - reader->position % RING_SIZE;

	*length = atomic_load_explicit(&record->length, memory_order_acquire);
	if (*length == RING_WRAP) {
		reader->position += to_end;
		to_end = RING_SIZE;
		record = ring_at(reader->ring, 0);
		*length = atomic_load_explicit(&record->length, memory_order_acquire);
	}
	return *length && *length <= to_end - sizeof(*record) ? record : NULL;
}

static inline void ring_consume(struct ring_reader *reader, u32 length)
{
	reader->position += ring_span(length);
	atomic_store_explicit(&reader->ring->consumed, reader->position, memory_order_release);
}

#endif
