// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What `--fault corrupt` does to a frame, with the rest of the device replaced by stubs. */
#include "core/wire/ip_id.h"
#include "tests/unit/random.h"
#include "tests/unit/unit.h"
#include "userspace/softdev/link/faults.h"

/* Long enough for the errors in byte 93, which pass for another IPv4 identification. */
#define LENGTH 100
/* The BTH's byte of congestion bits, which the ICRC leaves out. */
#define VARIANT_BYTE 4

#define sender (&workers[0])
struct softdev softdev;
static u8 sent[LENGTH];

void link_put(struct worker *worker, const struct link_envelope *envelope, const u8 *frame,
	      u32 length)
{
	assert_ptr_equal(worker, sender);
	assert_true(envelope->is_damaged);
	assert_int_equal(length, LENGTH);
	memcpy(sent, frame, LENGTH);
}

bool link_is_full(struct worker *worker, const struct link_envelope *envelope, u32 length)
{
	(void)worker, (void)envelope, (void)length;
	fail_msg("a frame was delayed");
	return false;
}

static bool is_accepted(const struct roce_path *path)
{
	static struct ip_id_history history;
	int id = roce_verify(path, 0, sent, LENGTH);

	return id >= 0 && ip_id_check(&history, path, id, sent, LENGTH) != IP_ID_DAMAGED;
}

static u32 only_changed_byte(const u8 *good)
{
	u32 offset = 0;

	while (offset < LENGTH - 1 && sent[offset] == good[offset])
		offset++;
	assert_int_not_equal(sent[offset], good[offset]);
	assert_true(!memcmp(sent + offset + 1, good + offset + 1, LENGTH - offset - 1));
	return offset;
}

TEST(corrupt_makes_every_error_in_every_byte_and_a_receiver_drops_each)
{
	static bool seen[LENGTH][256];
	struct link_envelope envelope = {
		.path = { .source = { [10] = 0xff, 0xff, 192, 0, 2, 1 },
			  .destination = { [10] = 0xff, 0xff, 192, 0, 2, 2 },
			  .source_port = ROCE_PORT }
	};
	u8 good[LENGTH], frame[LENGTH];

	random_fill(1, good, LENGTH);
	roce_append_icrc(&envelope.path, 0, good, LENGTH);
	assert_int_equal(faults_open(sender) || faults_open(control_worker), 0);
	faults_set(&(struct faults){
		.chance[FAULT_CORRUPT] = FAULT_CERTAIN, .seed = 7, .has_seed = true });
	for (u32 tries = 0, missing = LENGTH * 255; missing; tries++) {
		u32 offset;

		assert_true(tries < 1000000);
		faults_apply(sender, &envelope, memcpy(frame, good, LENGTH), LENGTH);
		offset = only_changed_byte(good);
		if (seen[offset][sent[offset]])
			continue;
		seen[offset][sent[offset]] = true;
		missing--;
		assert_int_equal(is_accepted(&envelope.path), offset == VARIANT_BYTE);
	}
	faults_close(sender);
	faults_close(control_worker);
}

static void damage_in_slot(u32 slot)
{
	struct link_envelope envelope = { 0 };
	u8 frame[LENGTH] = { 0 };

	softdev.slot = slot;
	assert_int_equal(faults_open(sender), 0);
	faults_set(&(struct faults){
		.chance[FAULT_CORRUPT] = FAULT_CERTAIN, .seed = 7, .has_seed = true });
	for (u32 i = 0; i < 10; i++)
		faults_apply(sender, &envelope, frame, LENGTH);
	faults_close(sender);
}

/* A process's slot depends on which other programs are running. */
TEST(a_seed_gives_the_same_faults_in_any_slot)
{
	u8 first[LENGTH];

	damage_in_slot(1);
	memcpy(first, sent, LENGTH);
	damage_in_slot(2);
	assert_memory_equal(sent, first, LENGTH);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(corrupt_makes_every_error_in_every_byte_and_a_receiver_drops_each),
		cmocka_unit_test(a_seed_gives_the_same_faults_in_any_slot),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
