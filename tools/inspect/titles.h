/* How the output refers to a file and to a table: as text, or as members of a JSON object. */
#ifndef TICKWHEEL_INSPECT_TITLES_H
#define TICKWHEEL_INSPECT_TITLES_H

#include "value.h"

inspect_value inspect_path(const inspect_model *model, int side);
inspect_value inspect_content(const inspect_model *model, int side);

/* A whole line. */
void inspect_print_file(inspect_output *out, const inspect_model *model, int side);
void inspect_print_file_members(inspect_output *out, const inspect_model *model, int side);

void inspect_print_table(inspect_output *out, const inspect_model *model,
                         const inspect_table *table);
void inspect_print_table_members(inspect_output *out, const inspect_model *model,
                                 const inspect_table *table);

#endif
