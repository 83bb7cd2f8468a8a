// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "tests/unit/survey/lab_survey.h"

#include "core/wire/bytes.h"
#include "userspace/lib/util/memory.h"

#define SM_ANSWERS_WITHIN_MS 10

static void queue_answer(struct lab_surveyor *surveyor, const u8 *mad, size_t length)
{
	memcpy(MEMORY_APPEND(surveyor->answers, surveyor->answer_count)->mad, mad,
	       min_u64(length, MAD_SIZE));
}

static void ask_sm(struct lab_surveyor *surveyor, const u8 *mad)
{
	struct lab *lab = surveyor->lab;
	u64 until_ms = lab->now_ms + SM_ANSWERS_WITHIN_MS;

	lab_clear_sent_mads(lab);
	lab_inject(lab, lab->sm->fabric ? lab->sm->fabric->self->lid : 0, mad);
	while (lab->now_ms < until_ms)
		sm_poll(lab->sm, until_ms);
	array_for_each(sent, lab->sent_mads, lab->sent_mad_count)
		queue_answer(surveyor, sent->mad, sent->length);
}

static int surveyor_send(struct mad_transport *transport, const struct mad_address *to,
			 const u8 *mad, size_t length, u32 timeout_ms)
{
	struct lab_surveyor *surveyor = container_of(transport, struct lab_surveyor, transport);
	struct lab *lab = surveyor->lab;
	bool for_sm = mad[MAD_CLASS_BYTE] == MAD_CLASS_SA ||
		      (mad[MAD_CLASS_BYTE] == MAD_CLASS_SM_DIRECTED &&
		       load_be16(mad + 16) == SMP_SM_INFO && !mad_get(mad, SMP_HOP_COUNT));
	u8 copy[MAD_SIZE];

	surveyor->sent_of_class[mad[MAD_CLASS_BYTE]]++;
	++*(mad[MAD_METHOD_BYTE] == MAD_GET ? &surveyor->gets : &surveyor->others);
	memcpy(copy, mad, MAD_SIZE);
	if (surveyor->answer && surveyor->answer(lab, to->lid, copy))
		queue_answer(surveyor, copy, MAD_SIZE);
	else if (for_sm && lab->sm)
		ask_sm(surveyor, mad);
	else
		return lab->transport.send(&lab->transport, to, mad, length, timeout_ms);
	return 0;
}

static int surveyor_receive(struct mad_transport *transport, struct mad_incoming *incoming,
			    u32 timeout_ms)
{
	struct lab_surveyor *surveyor = container_of(transport, struct lab_surveyor, transport);

	if (!surveyor->answer_count)
		return surveyor->lab->transport.receive(&surveyor->lab->transport, incoming,
							timeout_ms);
	*incoming = surveyor->answers[--surveyor->answer_count];
	return 1;
}

static u64 surveyor_now_ms(struct mad_transport *transport)
{
	return container_of(transport, struct lab_surveyor, transport)->lab->now_ms;
}

int lab_survey_with(struct lab_surveyor *surveyor, struct survey *survey)
{
	struct lab *lab = surveyor->lab;
	u8 *info = soft_end_port(lab->nodes[lab->sm_node], lab->sm_port)->info;
	int error;

	mad_put(info, PORT_INFO_CAPABILITIES,
		(mad_get(info, PORT_INFO_CAPABILITIES) & ~SMP_IS_SM) | (lab->sm ? SMP_IS_SM : 0));
	surveyor->transport = (struct mad_transport){ .send = surveyor_send,
						      .receive = surveyor_receive,
						      .now_ms = surveyor_now_ms,
						      .simulated_clock = true };
	error = survey_take(survey, &surveyor->transport, &surveyor->options);
	free(surveyor->answers);
	surveyor->answers = NULL;
	surveyor->answer_count = 0;
	return error;
}

struct survey lab_survey(struct lab *lab, u32 interval_ms)
{
	struct lab_surveyor surveyor = { .lab = lab, .options.scope = SURVEY_EVERYTHING };
	struct survey survey;

	surveyor.options.scope.interval_ms = interval_ms;
	lab_survey_with(&surveyor, &survey);
	return survey;
}

struct lab *lab_running_tree(const char *settings, const char *partitions)
{
	struct lab *lab = lab_fat_tree(64, 8);

	lab_start(lab, settings, partitions);
	lab_run(lab, 3000);
	return lab;
}

struct fabric_port *lab_surveyed_port(const struct survey *survey, const char *name, u32 port)
{
	fabric_for_each_node(node, survey->fabric)
		if (!strcmp((const char *)node->description, name))
			return &node->ports[port];
	return NULL;
}
