/* Runs an exported network called `net` on the calls in a file, and writes what each gives.
 *
 * Usage: driver WEIGHTS THREADS HANDLES CALLS RESULTS
 * A tensor in either file is its 8 sizes, its number of bytes and its bytes. A call is each
 * output's rank and element size, two spare words, and the inputs.
 * A result is a status, and the outputs or a message.
 * Each handle makes all the calls on a thread of its own, and writes RESULTS with its number. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "net.h"

static char **arguments;

static void put(FILE *file, const void *data, int64_t bytes) {
    fwrite(&bytes, 8, 1, file);
    fwrite(data, 1, bytes, file);
}

static int take(FILE *file, sporule_tensor *tensor) {
    int64_t bytes;
    if (fread(tensor->shape, 8, 8, file) != 8 || fread(&bytes, 8, 1, file) != 1) return 0;
    tensor->data = bytes ? malloc(bytes) : NULL;
    return !bytes || fread(tensor->data, bytes, 1, file);
}

static void *serve(void *number) {
    net *handle = net_open(arguments[1], atoi(arguments[2]));
    if (!handle) {
        fprintf(stderr, "%s\n", net_error(NULL));
        return "failed";
    }
    char path[4096];
    snprintf(path, sizeof path, "%s%ld", arguments[5], (long)number);
    FILE *calls = fopen(arguments[4], "rb"), *results = fopen(path, "wb");
    sporule_tensor inputs[NET_INPUTS + 1], outputs[NET_OUTPUTS + 1];
    int64_t forms[NET_OUTPUTS + 1][2];
    while (fread(forms, 16, NET_OUTPUTS + 1, calls)) {
        for (int n = 0; n < NET_INPUTS; n++)
            if (!take(calls, &inputs[n])) abort();
        int64_t status = net_run(handle, inputs, outputs);
        fwrite(&status, 8, 1, results);
        if (status) put(results, net_error(handle), strlen(net_error(handle)));
        for (int n = 0; n < NET_OUTPUTS && !status; n++) {
            int64_t bytes = forms[n][1];
            for (int axis = 0; axis < forms[n][0]; axis++) bytes *= outputs[n].shape[axis];
            fwrite(outputs[n].shape, 8, 8, results);
            put(results, outputs[n].data, bytes);
        }
        for (int n = 0; n < NET_INPUTS; n++) free(inputs[n].data);
    }
    fclose(calls);
    fclose(results);
    net_close(handle);
    return NULL;
}

int main(int count, char **given) {
    pthread_t threads[8];
    int failures = 0;
    arguments = given;
    if (count != 6) return 2;
    for (long n = 0; n < atoi(given[3]); n++) pthread_create(&threads[n], NULL, serve, (void *)n);
    for (long n = 0; n < atoi(given[3]); n++) {
        void *failure;
        pthread_join(threads[n], &failure);
        failures += failure != NULL;
    }
    return failures > 0;
}
