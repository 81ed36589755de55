/* Walks an array in scattered order, ROUNDS times in all, shared among THREADS threads that each
 * have an array of their own. If THREADS is 0, the main thread does it all. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    CELLS = 1 << 14,
    MOST_THREADS = 64
};

static long rounds_each;

static void *walk(void *sum)
{
    unsigned *cells = calloc(CELLS, sizeof *cells);
    unsigned total = 0;

    for (long round = 0; cells && round < rounds_each; round++) {
        for (unsigned i = 0; i < CELLS; i++)
            total += cells[i * 37 % CELLS] += cells[i] + 1;
    }
    *(unsigned *)sum = total;
    free(cells);
    return NULL;
}

int main(int argc, char **argv)
{
    long count = argc == 3 ? strtol(argv[1], NULL, 10) : -1;
    pthread_t threads[MOST_THREADS];
    unsigned sums[MOST_THREADS];

    if (count < 0 || count > MOST_THREADS)
        return 2;
    rounds_each = strtol(argv[2], NULL, 10) / (count ? count : 1);
    if (count == 0)
        walk(&sums[0]);
    for (long i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, walk, &sums[i]);
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    printf("%u\n", sums[0]);
    return 0;
}
