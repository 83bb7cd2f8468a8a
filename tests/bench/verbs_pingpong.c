// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Prints the mean one-way time of an MPI message of the given size, in microseconds. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#define WARM_UP 10000
#define ROUNDS 100000

int main(int argc, char **argv)
{
	static char bytes[65536];
	int size = argc == 2 ? (int)strtol(argv[1], NULL, 10) : 0, rank;
	double start = 0;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	if (size < 1 || size > (int)sizeof(bytes))
		MPI_Abort(MPI_COMM_WORLD, 1);
	for (int round = -WARM_UP; round < ROUNDS; round++) {
		if (!round)
			start = MPI_Wtime();
		if (!rank)
			MPI_Send(bytes, size, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
		MPI_Recv(bytes, size, MPI_BYTE, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
		if (rank)
			MPI_Send(bytes, size, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
	}
	if (!rank)
		printf("%.3f\n", (MPI_Wtime() - start) / ROUNDS / 2 * 1e6);
	return MPI_Finalize();
}
