#include "data/csv.h"

#include "base/number.h"

#include <string.h>

void waza_csv_text(FILE *stream, const char *text) {
    const bool quoted = text[strcspn(text, ",;\"\t\r\n")] != '\0';
    if (quoted) fputc('"', stream);
    if (*text && strchr("=+-@\t\r", *text)) fputc('\'', stream);
    for (; *text; text++) {
        if (*text == '"') fputc('"', stream);
        fputc(*text, stream);
    }
    if (quoted) fputc('"', stream);
}

void waza_csv_numbers(FILE *stream, double first, const double *others, size_t count) {
    char line[1024];
    size_t length = waza_number_format(first, line);
    for (size_t i = 0; i < count; i++) {
        if (length + WAZA_NUMBER_SIZE + 2 > sizeof line) {
            fwrite(line, 1, length, stream);
            length = 0;
        }
        line[length++] = ',';
        length += waza_number_format(others[i], line + length);
    }
    line[length++] = '\n';
    fwrite(line, 1, length, stream);
}
