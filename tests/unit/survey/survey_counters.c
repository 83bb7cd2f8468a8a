// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Counters from agents with different capabilities. The bits and offsets are those of rdma-core's
 * libibmad (iba_types.h and fields.c), and are written out here so that they check ours.
 */
#include "tests/unit/unit.h"

#include "core/wire/bytes.h"
#include "tests/unit/survey/lab_survey.h"

#define BIG (1ull << 40)

static u16 capabilities;
static u32 capabilities2, replies[256];
static struct mad_transport real;

static void change_reply(u8 *mad)
{
	u8 *data = mad + 64;

	if (mad[MAD_CLASS_BYTE] != MAD_CLASS_PERFORMANCE)
		return;
	replies[mad[17]]++;
	if (mad[17] == MAD_CLASS_PORT_INFO) {
		store_be16(data + 2, capabilities);
		store_be32(data + 4, capabilities2 << 5 | 18);
	}
	/* From SymbolErrorCounter at bit 576 to PortXmitWait at 1344, and then QP1Dropped. */
	for (u32 bit = 576; mad[17] == 0x1d && capabilities2 && bit <= 1408; bit += 64)
		store_be64(data + bit / 8, BIG + bit);
}

static int receive_changed(struct mad_transport *transport, struct mad_incoming *incoming,
			   u32 timeout_ms)
{
	int result = real.receive(transport, incoming, timeout_ms);

	if (result > 0)
		change_reply(incoming->mad);
	return result;
}

static struct lab *two_hosts(u16 first_mask, u32 second_mask)
{
	struct lab *lab = lab_from_text("Ca 1 \"a\"\n[1] \"b\"[1]\nCa 1 \"b\"\n");
	struct soft_node_port *port = lab_port(lab, "b", 1);

	lab_start(lab, NULL, NULL);
	lab_run(lab, 3000);
	port->counters[PMA_SYMBOL_ERRORS] = 70000;
	port->counters[PMA_LINK_DOWNED] = 191;
	port->counters[PMA_LINK_RECOVERIES] = 192;
	port->counters[PMA_TRANSMIT_WAIT] = BIG;
	port->counters[PMA_RECEIVE_WORDS] = BIG;
	port->extended_counters[PMA_EXTENDED_RECEIVE_WORDS] = BIG;
	capabilities = first_mask;
	capabilities2 = second_mask;
	real = lab->transport;
	lab->transport.receive = receive_changed;
	return lab;
}

static struct counters_sample *poll_lab(struct lab *lab, struct counters_options options)
{
	struct counters_poll *poll = counters_start(&lab->sm->gmps, lab->sm->fabric, &options);

	memset(replies, 0, sizeof(replies));
	sm_wait(lab->sm, &poll->pending, 0);
	return counters_finish(poll);
}

static struct counters_reading reading_of_b(struct lab *lab, struct counters_options options)
{
	struct counters_sample *sample = poll_lab(lab, options);
	struct counters_reading reading = *counters_of(sample, lab->sm->fabric->self->port->peer);

	counters_sample_free(sample);
	return reading;
}

TEST(additional_counters_come_in_64_bits_from_one_mad)
{
	struct lab *lab = two_hosts(1 << 9 | 1 << 12, 1 << 1);
	struct counters_reading reading =
		reading_of_b(lab, (struct counters_options){ .clear = true });

	assert_int_equal(reading.known, (1 << PMA_COUNTERS) - 1);
	assert_int_equal(reading.saturated | reading.cleared, 0);
	assert_int_equal(reading.values[PMA_SYMBOL_ERRORS], BIG + 576);
	assert_int_equal(reading.values[PMA_TRANSMIT_DISCARDS], BIG + 960);
	assert_int_equal(reading.values[PMA_VL15_DROPPED], BIG + 1280);
	assert_int_equal(reading.values[PMA_TRANSMIT_WAIT], BIG + 1344);
	assert_in_range(reading.values[PMA_RECEIVE_WORDS], BIG, BIG + 1000);
	assert_int_equal(replies[0x12], 0);
	assert_int_equal(replies[0x1d], 2);
	lab_free(lab);
}

TEST(narrow_counters_are_marked_when_they_saturate)
{
	struct lab *lab = two_hosts(1 << 10 | 1 << 12, 0);
	struct counters_reading reading = reading_of_b(lab, (struct counters_options){ 0 });

	assert_int_equal(reading.saturated, 1 << PMA_SYMBOL_ERRORS | 1 << PMA_TRANSMIT_WAIT);
	assert_int_equal(reading.values[PMA_SYMBOL_ERRORS], 65535);
	assert_in_range(reading.values[PMA_RECEIVE_WORDS], BIG, BIG + 1000);
	assert_int_equal(lab_port(lab, "b", 1)->counters[PMA_SYMBOL_ERRORS], 70000);
	lab_free(lab);
}

TEST(an_old_agent_is_asked_only_for_what_it_has)
{
	struct lab *lab = two_hosts(0, 0);
	struct counters_reading reading = reading_of_b(lab, (struct counters_options){ 0 });

	assert_int_equal(reading.known, (1 << PMA_TRANSMIT_WAIT) - 1);
	assert_int_equal(reading.saturated, 1 << PMA_SYMBOL_ERRORS | 1 << PMA_RECEIVE_WORDS);
	assert_int_equal(replies[0x1d], 0);
	lab_free(lab);
}

TEST(a_later_poll_does_not_ask_for_the_capabilities_again)
{
	struct lab *lab = two_hosts(1 << 9 | 1 << 12, 1 << 1);
	struct counters_sample *first = poll_lab(lab, (struct counters_options){ 0 });

	assert_int_equal(replies[MAD_CLASS_PORT_INFO], 2);
	assert_int_equal(reading_of_b(lab, (struct counters_options){ .previous = first })
				 .values[PMA_SYMBOL_ERRORS],
			 BIG + 576);
	assert_int_equal(replies[MAD_CLASS_PORT_INFO], 0);
	counters_sample_free(first);
	lab_free(lab);
}

TEST(only_nearly_full_counters_are_cleared_on_request)
{
	struct lab *lab = two_hosts(1 << 9 | 1 << 12, 0);
	struct counters_reading first =
		reading_of_b(lab, (struct counters_options){ .clear = true });
	struct counters_reading second;

	assert_int_equal(first.cleared, 1 << PMA_SYMBOL_ERRORS | 1 << PMA_LINK_RECOVERIES |
						1 << PMA_TRANSMIT_WAIT);
	lab_port(lab, "b", 1)->counters[PMA_LINK_RECOVERIES] += 200;
	second = reading_of_b(lab, (struct counters_options){ 0 });
	assert_int_equal(second.values[PMA_TRANSMIT_WAIT], 0);
	assert_int_equal(second.values[PMA_LINK_DOWNED], 191);
	assert_int_equal(counters_increase(&first, &second, PMA_LINK_DOWNED), 0);
	assert_int_equal(counters_increase(&first, &second, PMA_LINK_RECOVERIES), 200);
	lab_free(lab);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(additional_counters_come_in_64_bits_from_one_mad),
		cmocka_unit_test(narrow_counters_are_marked_when_they_saturate),
		cmocka_unit_test(an_old_agent_is_asked_only_for_what_it_has),
		cmocka_unit_test(a_later_poll_does_not_ask_for_the_capabilities_again),
		cmocka_unit_test(only_nearly_full_counters_are_cleared_on_request),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
