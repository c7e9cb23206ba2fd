/* tensir as a library, for C99 and later. docs/library.md is its manual.
 *
 * A function that can fail returns NULL, or an error that the caller frees. Nothing prints or ends the
 * process. Threads may share programs and kernels. Each tir_*_free takes NULL too. */
#ifndef TENSIR_TENSIR_H
#define TENSIR_TENSIR_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* "0.1.0" */
const char* tir_version(void);

/* The library makes the next four structs and tir_progress, and later releases may add members at their end.
 */

typedef struct tir_error {
  const char* message; /* ready to print, with the place and the line that it points at */
  const char* file;    /* "" if the error has no place */
  int32_t line;        /* from 1; 0 if the error has no place */
  int32_t column;
  const char* rule; /* the id of the specification's rule that was broken, or "" */
} tir_error;

void tir_error_free(tir_error* error);

enum { TIR_F32, TIR_F64, TIR_I8, TIR_I16, TIR_I32, TIR_I64, TIR_U8, TIR_U16, TIR_U32, TIR_U64 };
enum { TIR_SCALAR, TIR_MEMREF, TIR_POINTERS, TIR_DISTANCE, TIR_INTERLEAVED };

typedef struct tir_argument {
  const char* name; /* without the % */
  const char* type; /* as a program spells it */
  int32_t scalar;   /* TIR_F32, ... */
  int32_t kind;     /* TIR_SCALAR, ... */
  int32_t written;
  int64_t span;   /* of the memref or of one item, in scalars */
  int64_t layout; /* N of distance<N>, W of interleaved<W> */
  /* The shape of the memref or of one item. A csc matrix has NULL for its strides. */
  int32_t order;
  const int64_t* extents;
  const int64_t* strides;
  const int64_t* pattern;  /* of a csc matrix: a row and a column for each of its `span` values */
  int32_t is_open;         /* its last extent is `?` */
  int32_t has_own_items;   /* a work item takes its own item of this group */
  int32_t is_read_with_at; /* or any other */
  int32_t has_offset;      /* with an offset */
} tir_argument;

typedef struct tir_function {
  const char* name; /* without the @ */
  int32_t has_group;
  int32_t argument_count;
  const tir_argument* const* arguments;
} tir_function;

typedef struct tir_parameter {
  const char* name;  /* without the $ */
  const char* value; /* "6", "f32" */
  int32_t is_type;
  int64_t number; /* the value, or for a type TIR_F32, ... */
} tir_parameter;

/* Programs. Every one is verified. Wherever a function is named, NULL picks the only one. */

typedef struct tir_program tir_program;

/* `path` names the text in errors, and matrix files are relative to it. It may be NULL. */
tir_error* tir_program_parse(const char* text, const char* path, tir_program** program);
tir_error* tir_program_load(const char* path, tir_program** program);
/* The same, with `count` settings such as "P=4" or "T=f32" in place of the parameters' defaults. */
tir_error* tir_program_parse_with(const char* text, const char* path, int32_t count,
                                  const char* const* settings, tir_program** program);
tir_error* tir_program_load_with(const char* path, int32_t count, const char* const* settings,
                                 tir_program** program);
void tir_program_free(tir_program* program);

/* What these return lives as long as the program. */
const char* tir_program_text(const tir_program* program);
/* These two give NULL past the last one. */
const tir_parameter* tir_program_parameter(const tir_program* program, int32_t index);
const tir_function* tir_program_function(const tir_program* program, int32_t index);
tir_error* tir_program_find(const tir_program* program, const char* name, const tir_function** function);

/* Interpreting. `arguments` has an entry for each argument: the address of a scalar, or else the pointer that
 * the emitted C function takes. A function without a group ignores `first` and `count`. */

/* What the interpreter cannot tell from an argument's type. */
typedef struct tir_group_size {
  int64_t items;      /* how many there are, where a group is read with `at`; or the `?` of a memref */
  const void* buffer; /* the memory that holds all items, and its number of scalars; */
  int64_t scalars;    /* needed where items of a `pointers` group are taken with an offset */
} tir_group_size;

/* Runs slowly, and reports each fault; then nothing is written. `sizes` is NULL, or one for each argument. */
tir_error* tir_interpret(const tir_program* program, const char* function, int64_t first, int64_t count,
                         void* const* arguments, const tir_group_size* sizes);

/* Options for compiling and tuning. NULL stands for the defaults. */

typedef struct tir_options tir_options;

tir_error* tir_options_create(tir_options** options);
void tir_options_free(tir_options* options);
/* The names are backend, library, schedule, items, threads, target, compiler, checked, budget, strategy, seed
 * and log. */
tir_error* tir_options_set(tir_options* options, const char* name, const char* value);
/* Data to tune on, in the argument's logical shape, column-major, with a group's items last. It is copied. */
tir_error* tir_options_set_data(tir_options* options, const char* argument, const double* values,
                                int64_t count);
/* Asked often during tuning, from any thread. Non-zero ends the search with the best kernel so far. */
void tir_options_set_stop(tir_options* options, int (*stop)(void* context), void* context);

typedef struct tir_progress {
  const char* activity; /* "compiling", "timing", ... */
  int32_t tried;
  int32_t rejected;
  double best_seconds; /* for one item; 0 until there is one */
  double speedup;      /* over the default schedule; 0 if unknown */
} tir_progress;

/* Told often during tuning. What it is given lives until it returns. */
void tir_options_set_progress(tir_options* options, void (*tell)(void* context, const tir_progress* progress),
                              void* context);

/* Kernels. One may outlive its program. */

typedef struct tir_kernel tir_kernel;

/* Loads the kernel from the disk cache, or else compiles it. */
tir_error* tir_compile(const tir_program* program, const char* function, const tir_options* options,
                       tir_kernel** kernel);
/* Searches for the fastest schedule, and verifies it against the interpreter. */
tir_error* tir_tune(const tir_program* program, const char* function, const tir_options* options,
                    tir_kernel** kernel);
void tir_kernel_free(tir_kernel* kernel);

/* With `arguments` as for tir_interpret. Non-zero if the temporaries could not be allocated. */
int tir_kernel_call(const tir_kernel* kernel, int64_t first, int64_t count, void* const* arguments);

/* As struct TensirThreads of an emitted header. If `parallel_for` is NULL, the library's own threads serve.
 */
typedef struct tir_threads {
  int count;
  void (*parallel_for)(void* context, int tasks, void (*task)(void* closure, int i), void* closure);
  void* context;
} tir_threads;

/* Shares the call among up to threads->count threads, of which the caller's is one. */
int tir_kernel_call_with_threads(const tir_kernel* kernel, const tir_threads* threads, int64_t first,
                                 int64_t count, void* const* arguments);

/* The same, but an index that is out of range is an error. A function with indices must have been compiled
 * with the option `checked`. `threads` may be NULL, and `sizes` is as for tir_interpret. */
tir_error* tir_kernel_call_checked(const tir_kernel* kernel, const tir_threads* threads, int64_t first,
                                   int64_t count, void* const* arguments, const tir_group_size* sizes);

/* What these return lives as long as the kernel. */
const tir_function* tir_kernel_function(const tir_kernel* kernel);
/* The text of a schedule file. */
const char* tir_kernel_schedule(const tir_kernel* kernel);
/* The tuner's HTML page; "" for a kernel from tir_compile. */
const char* tir_kernel_report(const tir_kernel* kernel);
/* The emitted C function itself. Cast it to its own type. */
typedef void (*tir_address)(void);
tir_address tir_kernel_address(const tir_kernel* kernel);

#ifdef __cplusplus
}
#endif

#endif
