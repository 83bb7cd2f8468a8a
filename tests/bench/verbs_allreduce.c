// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Prints the mean time of an 8-byte Allreduce, in microseconds. */
#include <mpi.h>
#include <stdio.h>

#define WARM_UP 500
#define ROUNDS 5000

int main(int argc, char **argv)
{
	double start = 0, one = 1, sum;
	int rank, ranks;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	for (int round = -WARM_UP; round < ROUNDS; round++) {
		if (!round)
			start = MPI_Wtime();
		MPI_Allreduce(&one, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
		if (sum != ranks)
			MPI_Abort(MPI_COMM_WORLD, 1);
	}
	if (!rank)
		printf("%.1f\n", (MPI_Wtime() - start) / ROUNDS * 1e6);
	return MPI_Finalize();
}
