/* Chats with the model that export_chat.py wrote. Each line of input is a question.
 *
 *     python examples/export_chat.py build/chat
 *     cc -O2 -I build/chat examples/chat.c build/chat/llama.o -lm -lpthread -o build/chat/chat
 *     build/chat/chat build/chat/llama.weights build/chat/llama.tokens
 */
#define _POSIX_C_SOURCE 200809L
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "llama.h"

typedef struct { int32_t count, *items; } list;
typedef struct { const char *bytes; int32_t length, number; } token;

static list opening, before_answer, after_answer, settings, lengths;
static token *by_number, *by_bytes;
/* The tokens of the whole chat. The network's cache holds the first `cached` of them. */
static list chat;
static int64_t cached;

static void fail(const char *message) {
    fprintf(stderr, "%s\n", message);
    exit(1);
}

static void *read_items(FILE *file, size_t size, size_t count) {
    void *items = calloc(count + 1, size);
    if (!items || fread(items, size, count, file) != count) fail("The tokens cannot be read.");
    return items;
}

static list read_list(FILE *file) {
    int32_t count;
    if (fread(&count, sizeof count, 1, file) != 1 || count < 0) fail("The tokens cannot be read.");
    return (list){count, read_items(file, sizeof count, count)};
}

static int compare(const void *first, const void *second) {
    const token *a = first, *b = second;
    return a->length != b->length ? a->length - b->length : memcmp(a->bytes, b->bytes, a->length);
}

static void read_tokens(const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file) fail("The tokens cannot be opened.");
    list *lists[] = {&opening, &before_answer, &after_answer, &settings, &lengths};
    for (int n = 0; n < 5; n++) *lists[n] = read_list(file);
    by_number = calloc(lengths.count, sizeof(token));
    by_bytes = calloc(lengths.count, sizeof(token));
    if (settings.count != 2 || !by_number || !by_bytes) fail("The tokens cannot be read.");
    for (int32_t n = 0; n < lengths.count; n++)
        by_number[n] = by_bytes[n] = (token){read_items(file, 1, lengths.items[n]), lengths.items[n], n};
    qsort(by_bytes, lengths.count, sizeof(token), compare);
    fclose(file);
}

static const token *find(const char *bytes, int32_t length) {
    return bsearch(&(token){bytes, length, 0}, by_bytes, lengths.count, sizeof(token), compare);
}

static void append(int32_t number) {
    if (chat.count == settings.items[1]) fail("\nThe chat is too long. Export with more --context.");
    chat.items[chat.count++] = number;
}

static void append_list(list numbers) {
    for (int32_t n = 0; n < numbers.count; n++) append(numbers.items[n]);
}

/* Byte-pair encoding: join the two neighbours that make the earliest token, while any do. */
static void append_word(const char *word, int length) {
    int starts[length + 1], count = length;
    for (int n = 0; n <= length; n++) starts[n] = n;
    for (;;) {
        const token *best = NULL;
        int place = 0;
        for (int n = 0; n + 1 < count; n++) {
            const token *pair = find(word + starts[n], starts[n + 2] - starts[n]);
            if (pair && (!best || pair->number < best->number)) best = pair, place = n + 1;
        }
        if (!best) break;
        memmove(starts + place, starts + place + 1, (count-- - place) * sizeof *starts);
    }
    for (int n = 0; n < count; n++) {
        const token *found = find(word + starts[n], starts[n + 1] - starts[n]);
        if (found) append(found->number);
    }
}

static int kind_of(unsigned char byte) {
    return isalpha(byte) || byte > 127 ? 'a' : isdigit(byte) ? '0' : isspace(byte) ? ' ' : '.';
}

/* A word is a digit, or a run of letters or of signs with the space or apostrophe before it.
 * That is the model's own rule, for all but unusual text. */
static void append_text(const char *text) {
    while (*text) {
        int next = kind_of(text[1]);
        int has_prefix = text[1] && ((*text == ' ' && next == '.') || (strchr(" '", *text) && next == 'a'));
        int kind = has_prefix ? next : kind_of(*text), length = 1 + has_prefix;
        while (strchr("a.", kind) && text[length] && kind_of(text[length]) == kind && length < 256) length++;
        append_word(text, length);
        text += length;
    }
}

/* Gives the network the tokens that it has not seen, and takes the likeliest to follow. */
static int32_t next_token(llama *network) {
    sporule_tensor inputs[LLAMA_INPUTS] = {{chat.items + cached, {1, chat.count - cached}}, {&cached, {0}}};
    sporule_tensor output;
    if (llama_run(network, inputs, &output)) fail(llama_error(network));
    cached = chat.count;
    const llama_output_0 *logits = output.data;
    int32_t best = 0;
    for (int32_t n = 1; n < output.shape[1] && n < lengths.count; n++)
        if (logits[n] > logits[best]) best = n;
    return best;
}

int main(int count, char **arguments) {
    if (count < 3) fail("Usage: chat llama.weights llama.tokens [most tokens in an answer]");
    llama *network = llama_open(arguments[1], 0);
    if (!network) fail(llama_error(NULL));
    read_tokens(arguments[2]);
    if (!(chat.items = calloc(settings.items[1], sizeof *chat.items))) fail("There is no memory.");
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, stdin) > 0;) {
        line[strcspn(line, "\r\n")] = 0;
        if (!*line) continue;
        append_list(chat.count ? after_answer : opening);
        append_text(line);
        append_list(before_answer);
        for (int left = count > 3 ? atoi(arguments[3]) : 256; left > 0; left--) {
            int32_t number = next_token(network);
            if (number == settings.items[0]) break;
            append(number);
            fwrite(by_number[number].bytes, 1, by_number[number].length, stdout);
            fflush(stdout);
        }
        putchar('\n');
    }
    free(line);
    llama_close(network);
    return 0;
}
