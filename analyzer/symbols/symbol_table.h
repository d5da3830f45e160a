// The functions or the variables of an ELF symbol table, by address.
#pragma once

#include "symbols/elf_file.h"

struct symbol {
    const char *name; // as the file has it
    uint64_t start;
    uint64_t size;
};

enum symbol_kind { SYMBOL_FUNCTION, SYMBOL_VARIABLE, SYMBOL_KIND_COUNT };

struct symbol_table;

// Takes the file's full table, or else its dynamic one. The file may be NULL; it must outlive the table.
struct symbol_table *symbol_table_new(const struct elf_file *file, enum symbol_kind kind);
void symbol_table_free(struct symbol_table *table);

// Of several names for one thing, gives the one that a programmer would have written.
bool symbol_table_find(const struct symbol_table *table, uint64_t address, struct symbol *found);
