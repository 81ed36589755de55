/* A thread tries in vain for a mutex that the main thread holds. */
#include <pthread.h>

enum {
    TRIES = 5
};

pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;

static void *try_gate(void *unused)
{
    for (int i = 0; i < TRIES; i++)
        (void)pthread_mutex_trylock(&gate);
    return unused;
}

int main(void)
{
    pthread_t thread;

    pthread_mutex_lock(&gate);
    pthread_create(&thread, NULL, try_gate, NULL);
    pthread_join(thread, NULL);
    return pthread_mutex_unlock(&gate);
}
