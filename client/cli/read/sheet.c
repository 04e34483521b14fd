#include "client/cli/read/sheet.h"

#include <string.h>

#include "client/cli/base/angles.h"
#include "client/cli/read/csv.h"

#define DELIMITERS ",;\t|"
#define MAX_ROWS_BEFORE_HEADER 50
#define MAX_VALUES ((size_t)1 << 28)

typedef struct Reader {
    Scope *scope;
    const SheetOptions *options;
    Csv csv;
    Heading *headings; // of every column
    size_t heading_count;
    char decimal_mark;
    long decimal_mark_line; // where a number proved it, or 0
} Reader;

static bool is_used(const Heading *heading) {
    return heading->role == ROLE_FRAME || heading->role == ROLE_TIME || heading->role == ROLE_FIELD;
}

static bool is_number(const char *cell) {
    double value;
    return csv_number(cell, '.', &value) || csv_number(cell, ',', &value);
}

static void move_to(Csv *csv, const Csv *place) {
    csv->rest = place->rest;
    csv->delimiter = place->delimiter;
    csv->lines_taken = place->lines_taken;
}

// ---- The header --------------------------------------------------------------------------------

static size_t count_known_titles(const Reader *reader, bool *is_data) {
    Scope scratch = scope_begin();
    size_t known = 0, numbers = 0;
    for (size_t i = 0; i < reader->csv.cell_count; i++) {
        const char *cell = csv_cell(&reader->csv, i);
        Heading heading = heading_read(&scratch, reader->options->rig, cell);
        known += is_used(&heading) || heading.role == ROLE_AMBIGUOUS;
        numbers += is_number(cell);
    }
    scope_end(&scratch);
    *is_data = numbers == reader->csv.cell_count;
    return known;
}

// The header is the row, under any delimiter, that has the most titles that we know.
static bool find_header(Reader *reader, const char *text) {
    Csv *csv = &reader->csv, best = {0};
    size_t most_known = 0;
    for (const char *delimiter = DELIMITERS; *delimiter; delimiter++) {
        move_to(csv, &(Csv){.rest = text, .delimiter = *delimiter});
        bool is_data = false;
        for (int row = 0; row <= MAX_ROWS_BEFORE_HEADER && !(is_data && most_known > 1); row++) {
            Csv before = *csv;
            size_t known = csv_next_row(csv) ? count_known_titles(reader, &is_data) : 0;
            if (known > most_known) {
                most_known = known;
                best = before;
            }
        }
    }
    if (most_known == 0)
        return FAIL(reader->scope,
                    "no row names the columns; begin with one such as x,y,z,roll,pitch,yaw, with "
                    "commas, semicolons or tabs between the names");
    move_to(csv, &best);
    return csv_next_row(csv);
}

// A row below the header may hold the units.
static void take_row_of_units(Reader *reader) {
    Csv *csv = &reader->csv, before = *csv;
    bool has_units = csv_next_row(csv), any_unit = false;
    for (size_t i = 0; has_units && i < reader->heading_count; i++) {
        const char *cell = csv_cell(csv, i);
        const Heading *heading = &reader->headings[i];
        const Unit *unit = unit_find(cell);
        has_units = !is_used(heading) || !cell[0] || strcmp(cell, "-") == 0 ||
                    (unit && (!heading->unit || heading->unit == unit));
        any_unit |= unit || strcmp(cell, "-") == 0;
    }
    has_units &= any_unit;
    for (size_t i = 0; has_units && i < reader->heading_count; i++) {
        if (!reader->headings[i].unit)
            reader->headings[i].unit = unit_find(csv_cell(csv, i));
    }
    if (!has_units)
        move_to(csv, &before);
}

static bool check_heading(const Reader *reader, const Heading *heading) {
    Scope *scope = reader->scope;
    if (heading->role == ROLE_AMBIGUOUS)
        return FAIL(scope, "\"%s\" is ambiguous: %s", heading->title, heading->doubt);
    if (!is_used(heading) || !heading->unit)
        return true;
    if (heading->unit->measure != heading->measure)
        return FAIL(scope, "\"%s\" cannot have that unit", heading->title);
    if (heading->measure == MEASURE_LENGTH && !reader->options->rig_unit)
        return FAIL(scope, "\"%s\" has a unit, but the rig's own is unknown; give --rig-unit",
                    heading->title);

    for (size_t i = 0; i < reader->heading_count; i++) {
        const Heading *other = &reader->headings[i];
        if (is_used(other) && !other->unit && other->measure == heading->measure &&
            other->field == heading->field && other->role == heading->role)
            return FAIL(scope, "\"%s\" has a unit and \"%s\" has none; give it one too",
                        heading->title, other->title);
    }
    return true;
}

static bool read_header(Reader *reader, Sheet *sheet) {
    Scope *scope = reader->scope;
    const Csv *csv = &reader->csv;
    sheet->header_line = csv->line;
    if (csv->fault)
        return FAIL(scope, "line %ld: %s", csv->line, csv->fault);
    reader->heading_count = csv->cell_count;
    reader->headings = scope_zeros(scope, csv->cell_count, sizeof(Heading));
    for (size_t i = 0; i < csv->cell_count; i++) {
        // A first title such as "# x" makes a remark of the row for other programs.
        const char *title = csv_cell(csv, i);
        bool marks_header = i == 0 && title[0] == '#' && title[1];
        reader->headings[i] =
            heading_read(scope, reader->options->rig, marks_header ? title + 1 : title);
        if (marks_header && !is_used(&reader->headings[i]))
            reader->headings[i].role = ROLE_IGNORED;
    }
    if (reader->headings[0].title[0] == '\0') // the row numbers that pandas and R write
        reader->headings[0].role = ROLE_IGNORED;
    take_row_of_units(reader);

    sheet->headings = scope_zeros(scope, reader->heading_count, sizeof(Heading));
    for (size_t i = 0; i < reader->heading_count; i++) {
        if (!check_heading(reader, &reader->headings[i]))
            return FAIL_IN(scope, scope_print(scope, "line %ld", sheet->header_line));
        if (is_used(&reader->headings[i]))
            sheet->headings[sheet->column_count++] = reader->headings[i];
    }
    return true;
}

// ---- The rows ----------------------------------------------------------------------------------

// A spreadsheet's errors, such as #N/A, begin like remarks, and so do names such as #1.
static bool is_remark(const Reader *reader) {
    const Csv *csv = &reader->csv;
    const char *first = csv_cell(csv, 0);
    if (first[0] != '#')
        return false;
    if (csv->cell_count < reader->heading_count)
        return true;
    return first[1] == '\0' || strpbrk(first, " abcdefghijklmnopqrstuvwxyz") ||
           (is_used(&reader->headings[0]) && is_number(first + 1));
}

static bool next_data_row(Reader *reader) {
    while (csv_next_row(&reader->csv)) {
        if (!is_remark(reader))
            return true;
    }
    return false;
}

static bool names_a_summary(const char *cell) {
    static const char *const words[] = {"total", "totals", "grand total", "sum", "average", "mean"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strcasecmp(cell, words[i]) == 0)
            return true;
    }
    return false;
}

// Checks the shape of a row, and learns the decimal mark from it.
static bool survey_row(Reader *reader) {
    Scope *scope = reader->scope;
    const Csv *csv = &reader->csv;
    if (csv->fault)
        return FAIL(scope, "line %ld: %s", csv->line, csv->fault);
    for (size_t i = 0; i < csv->cell_count || i < reader->heading_count; i++) {
        const char *cell = csv_cell(csv, i);
        const Heading *heading = i < reader->heading_count ? &reader->headings[i] : NULL;
        if (heading ? i >= csv->cell_count && is_used(heading) : cell[0] != '\0')
            return FAIL(scope, "line %ld has %zu cells, and the header has %zu%s", csv->line,
                        csv->cell_count, reader->heading_count,
                        !heading && csv->delimiter == ','
                            ? "; decimal commas need semicolons between the cells"
                            : "");
        if (i == 0 && names_a_summary(cell))
            return FAIL(scope,
                        "line %ld: \"%s\" looks like a summary and no target; remove the row",
                        csv->line, cell);
        if (heading && heading->role == ROLE_UNKNOWN && is_number(cell))
            return FAIL(scope,
                        "line %ld: column %zu, \"%s\", holds numbers, but is no joint and none of "
                        "frame, time, x, y, z, qx, qy, qz, qw, roll, pitch, yaw and the like, "
                        "alone or after one of the rig's links; rename it, or put # before its "
                        "name to leave it out",
                        csv->line, i + 1, heading->title);
        char mark =
            heading && is_used(heading) && !reader->decimal_mark_line ? csv_decimal_mark(cell) : 0;
        if (mark && is_number(cell)) {
            reader->decimal_mark = mark;
            reader->decimal_mark_line = csv->line;
        }
    }
    return true;
}

static bool explain_bad_number(const Reader *reader, const Heading *heading, const char *cell) {
    const char *where = scope_print(reader->scope, "line %ld: \"%.40s\" in column \"%s\"",
                                    reader->csv.line, cell, heading->title);
    if (!is_number(cell))
        return FAIL(reader->scope, "%s is not a number", where);
    if (reader->decimal_mark_line)
        return FAIL(reader->scope, "%s is ambiguous, as line %ld has decimal %s; use one of them",
                    where, reader->decimal_mark_line,
                    reader->decimal_mark == '.' ? "points" : "commas");
    return FAIL(reader->scope,
                "%s could be a fraction or thousands; write it without grouping, or with another "
                "decimal place",
                where);
}

static bool read_cell(const Reader *reader, const Heading *heading, const char *cell,
                      double *value) {
    const SheetOptions *options = reader->options;
    *value = NAN;
    if (cell[0] == '\0')
        return true;
    if (!csv_number(cell, reader->decimal_mark, value))
        return explain_bad_number(reader, heading, cell);

    // Dividing by 1000 gives the number that was meant, where multiplying by 0.001 may not.
    if (heading->unit && heading->measure != MEASURE_ANGLE)
        *value /= (heading->measure == MEASURE_LENGTH ? options->rig_unit->size : 1) /
                  heading->unit->size;
    else if (heading->measure == MEASURE_ANGLE && (heading->unit || options->degrees))
        *value *= heading->unit ? heading->unit->size : RADIANS_PER_DEGREE;
    else if (heading->measure == MEASURE_ANGLE && fabs(*value) > LARGEST_LIKELY_RADIANS)
        return FAIL(reader->scope,
                    "line %ld: %s in column \"%s\" looks like degrees; give --degrees, or end the "
                    "title with (deg) or (rad)",
                    reader->csv.line, cell, heading->title);
    return true;
}

static bool read_rows(Reader *reader, Sheet *sheet) {
    Scope *scope = reader->scope;
    Csv *csv = &reader->csv, first_row = *csv;
    reader->decimal_mark = csv->delimiter == ';' ? ',' : '.';
    for (; next_data_row(reader); sheet->row_count++) {
        if (!survey_row(reader))
            return false;
    }
    if (sheet->row_count == 0)
        return FAIL(scope, "there are no rows below the header in line %ld", sheet->header_line);
    if (sheet->row_count * sheet->column_count > MAX_VALUES)
        return FAIL(scope, "it has more than %zu numbers; split it", MAX_VALUES);

    sheet->lines = scope_zeros(scope, sheet->row_count, sizeof(long));
    double *value = sheet->values =
        scope_zeros(scope, sheet->row_count * sheet->column_count, sizeof(double));
    move_to(csv, &first_row);
    for (size_t row = 0; next_data_row(reader); row++) {
        sheet->lines[row] = csv->line;
        for (size_t i = 0; i < reader->heading_count; i++) {
            if (is_used(&reader->headings[i]) &&
                !read_cell(reader, &reader->headings[i], csv_cell(csv, i), value++))
                return false;
        }
    }
    return true;
}

bool sheet_read(Scope *scope, const char *text, const SheetOptions *options, Sheet *sheet) {
    Reader reader = {.scope = scope, .options = options};
    *sheet = (Sheet){0};
    bool read =
        find_header(&reader, text) && read_header(&reader, sheet) && read_rows(&reader, sheet);
    csv_free(&reader.csv);
    return read;
}
