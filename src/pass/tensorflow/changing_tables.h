/* Hash tables that the model changes. The calls here have the table as their first operand. */
#pragma once

#include "pass/array/table.h"

bool changes_table(const Op *op);
/* Handles are not merged yet where this is first asked, so it holds of all mutable tables if any is changed. */
bool table_changes(const Op *module, const Value *handle);

Table load_table(const Call *call);
/* For an insertion, a removal or an import. */
void change_table(const Call *call);
