/* Building a program in code. docs/library.md is the manual.
 *
 * Types and values are strings, as a program spells them: "f64", "%A", "1.0". Those that the builder returns
 * live as long as it does. The builder works out the values' types. After a mistake it returns "" and ignores
 * further calls, and tir_builder_finish reports that mistake. A builder serves one thread at a time. */
#ifndef TENSIR_BUILDER_H
#define TENSIR_BUILDER_H

#include "tensir.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tir_builder tir_builder;

tir_error* tir_builder_create(tir_builder** builder);
/* Verifies what was built. An error shows the instruction at fault. */
tir_error* tir_builder_finish(const tir_builder* builder, tir_program** program);
void tir_builder_free(tir_builder* builder);

/* Types. */

/* Column-major and packed, if `strides` is NULL. */
const char* tir_build_memref(tir_builder* builder, const char* scalar, int32_t order, const int64_t* extents,
                             const int64_t* strides);
/* A csc matrix. `entries` has a row and a column for each of `count` entries. */
const char* tir_build_sparse(tir_builder* builder, const char* scalar, int64_t rows, int64_t columns,
                             int64_t count, const int64_t* entries);
/* `kind` is TIR_POINTERS, TIR_DISTANCE or TIR_INTERLEAVED. A distance of 0 stands for the item's span. */
const char* tir_build_group(tir_builder* builder, const char* item, int32_t kind, int64_t layout);
const char* tir_build_type_of(tir_builder* builder, const char* value);

/* Literals, and the half-open range of a subview. */
const char* tir_build_real(tir_builder* builder, double value);
const char* tir_build_integer(tir_builder* builder, int64_t value);
const char* tir_build_range(tir_builder* builder, int64_t begin, int64_t end);

/* Declarations. A name is a letter, and then letters, digits and _. */

/* `values` has every entry, column-major. */
const char* tir_build_constant(tir_builder* builder, const char* name, const char* type, const double* values,
                               int64_t count);
/* Ends the function before it. */
void tir_build_function(tir_builder* builder, const char* name);
const char* tir_build_argument(tir_builder* builder, const char* name, const char* type);

/* Instructions. An index map has no braces: "ik, kj to ij". */

/* `instruction` is log, product, sum or axpby; the last two take NULL for `b`. */
void tir_build_update(tir_builder* builder, const char* instruction, const char* map, const char* alpha,
                      const char* a, const char* b, const char* beta, const char* result);
void tir_build_einsum(tir_builder* builder, const char* map, const char* alpha, int32_t count,
                      const char* const* inputs, const char* beta, const char* result);
const char* tir_build_alloca(tir_builder* builder, const char* type);
/* The current item, if `at` is NULL. */
const char* tir_build_work_item(tir_builder* builder, const char* group, const char* at);
const char* tir_build_load(tir_builder* builder, const char* memref, int32_t count,
                           const char* const* indices);
/* Each slice is an index, a range, or ":". */
const char* tir_build_subview(tir_builder* builder, const char* memref, int32_t count,
                              const char* const* slices);
const char* tir_build_reshape(tir_builder* builder, const char* memref, const char* type);
const char* tir_build_permute(tir_builder* builder, const char* map, const char* memref);
/* "mul", "cmp lt", "sqrt", ... `type` is the new one for "cast". For the others it is that of the operands,
 * and may be NULL unless all are literals. */
const char* tir_build_scalar(tir_builder* builder, const char* instruction, const char* type, int32_t count,
                             const char* const* operands);
/* Any expression or instruction that gives a value, as it stands after `%name =`: "(%a + 2.0) * sqrt(%b)". */
const char* tir_build_value(tir_builder* builder, const char* text);
/* Any other, in full but for `%name =`. Returns its value if `type` is given. */
const char* tir_build_instruction(tir_builder* builder, const char* text, const char* type);

/* Regions, each closed by tir_build_end. */

/* Returns the counter. */
const char* tir_build_for(tir_builder* builder, int64_t begin, int64_t end);
void tir_build_if(tir_builder* builder, const char* condition);
void tir_build_else(tir_builder* builder);
/* The last operand is the result. `parameters` gets a scalar for each of the others. */
void tir_build_apply(tir_builder* builder, const char* map, int32_t count, const char* const* operands,
                     const char** parameters);
/* `parameters` gets a view for each operand. */
void tir_build_apply_along_axis(tir_builder* builder, const char* map, int32_t count,
                                const char* const* operands, const char** parameters);
/* `yielded` is NULL, but for the region of an apply. */
void tir_build_end(tir_builder* builder, const char* yielded);

#ifdef __cplusplus
}
#endif

#endif
