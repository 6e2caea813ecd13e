// Each rank prints its host and the sum of all ranks' numbers, counted from 1.
#include <mpi.h>
#include <stdio.h>

int main(int argc, char** argv) {
  char host[MPI_MAX_PROCESSOR_NAME];
  int length, rank, sum;
  MPI_Init(&argc, &argv);
  MPI_Get_processor_name(host, &length);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  int number = rank + 1;
  MPI_Allreduce(&number, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  printf("%s %d\n", host, sum);
  return MPI_Finalize();
}
