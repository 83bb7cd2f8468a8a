// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * A port whose SMPs and GMPs go through different devices. Pipes stand in for the umad files, and
 * return what is sent. As in the kernel's ib_register_mad_agent(), a device without SMI refuses
 * SMP agents. tests/system/sm/ports.bats tests the choice of a port, with the real libibumad.
 */
#include "tests/unit/unit.h"

#include <fcntl.h>
#include <unistd.h>

#include "core/wire/smp.h"
#include "userspace/lib/fabric/local_port.h"

static struct umad_file {
	int pipe[2];
	bool has_smi;
	u32 sent;
} umad_files[2];
static u32 opened;

static struct umad_file *file_of(int fd)
{
	return &umad_files[fd != umad_files[0].pipe[0]];
}

static bool needs_smi(int mgmt_class)
{
	return (mgmt_class & 0x7f) == MAD_CLASS_SM;
}

int umad_open_port(const char *ca_name, int portnum)
{
	struct umad_file *file = &umad_files[opened++];

	file->has_smi = !strcmp(ca_name, "smi0");
	assert_int_equal(portnum, file->has_smi ? 3 : 1);
	assert_int_equal(pipe2(file->pipe, O_NONBLOCK), 0);
	return file->pipe[0];
}

int umad_register(int portid, int mgmt_class, int mgmt_version, uint8_t rmpp_version,
		  long method_mask[16 / sizeof(long)])
{
	(void)mgmt_version, (void)rmpp_version, (void)method_mask;
	return file_of(portid)->has_smi == needs_smi(mgmt_class) ? mgmt_class : -EPERM;
}

int umad_send(int portid, int agentid, void *umad, int length, int timeout_ms, int retries)
{
	const u8 *mad = umad_get_mad(umad);

	(void)timeout_ms, (void)retries;
	assert_int_equal(agentid, mad[MAD_CLASS_BYTE]);
	assert_int_equal(file_of(portid)->has_smi, needs_smi(agentid));
	file_of(portid)->sent++;
	return write(file_of(portid)->pipe[1], mad, length) == length ? 0 : -EIO;
}

int umad_recv(int portid, void *umad, int *length, int timeout_ms)
{
	(void)timeout_ms;
	return read(portid, umad_get_mad(umad), *length) == *length ? 0 : -EAGAIN;
}

static void send_one(struct mad_transport *transport, u8 mgmt_class)
{
	u8 mad[MAD_SIZE] = { [MAD_CLASS_BYTE] = mgmt_class };

	assert_int_equal(transport->send(transport, &(struct mad_address){ 0 }, mad, MAD_SIZE, 0),
			 0);
}

static u8 received_class(struct mad_transport *transport)
{
	struct mad_incoming incoming;

	assert_int_equal(transport->receive(transport, &incoming, 1000), 1);
	return incoming.mad[MAD_CLASS_BYTE];
}

static void each_class_goes_through_its_own_device(void **state)
{
	struct local_port choice = { .device = "smi0", .port = 3, .gsi = { "mlx5_0", 1 } };
	struct mad_transport *transport;
	struct mad_incoming incoming;

	(void)state;
	assert_int_equal(local_port_open(&choice, false, &transport), 0);
	send_one(transport, MAD_CLASS_PERFORMANCE);
	assert_int_equal(received_class(transport), MAD_CLASS_PERFORMANCE);
	send_one(transport, MAD_CLASS_SM_DIRECTED);
	assert_int_equal(received_class(transport), MAD_CLASS_SM_DIRECTED);
	assert_int_equal(transport->receive(transport, &incoming, 1), 0);

	/* An SMP does not wait behind a queue of GMPs. */
	for (u32 i = 0; i < 10; i++)
		send_one(transport, MAD_CLASS_SA);
	send_one(transport, MAD_CLASS_SM);
	assert_true(received_class(transport) == MAD_CLASS_SM ||
		    received_class(transport) == MAD_CLASS_SM);
	assert_int_equal(umad_files[0].sent, 2);
	assert_int_equal(umad_files[1].sent, 11);
	local_port_close(transport);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_class_goes_through_its_own_device),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
