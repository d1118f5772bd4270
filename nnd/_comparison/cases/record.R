# Records the results of R's perceptron(), as cases for nnd.load_cases and `python -m nnd check`.
#
# In an R session that has `perceptron` defined:
#   source("record.R")
#   record_case("my-problem", p, t, W_0, b_0, max_iter = 5000, file = "cases.jsonl")
#
# To record the cases of a file again, into a new file (this requires jsonlite):
#   Rscript record.R DEFINITIONS.R CASES.jsonl NEW.jsonl

# Runs `perceptron` on `p` and `t`, from `W_0` and `b_0`, for at most `max_iter` steps.
# Appends the case `name` to `file`, and returns the result of the run invisibly.
record_case <- function(name, p, t, W_0 = NULL, b_0 = NULL, max_iter = 10000, file = "cases.jsonl") {
  if (!is.character(name) || length(name) != 1) {
    stop("name, the first argument, must be a single string; got ", describe_value(name))
  }
  if (is.logical(W_0) && length(W_0) == 1) {
    stop("W_0 must be numeric or NULL; got ", W_0, ". Unlike perceptron(), record_case() has no ",
         "verbose argument: call record_case(name, p, t, W_0, b_0)")
  }
  # Each column of a data frame is a sample, as in perceptron().
  convert_to_list <- function(x) {
    if (is.data.frame(x) || (is.atomic(x) && !is.factor(x) && NCOL(x) == 1)) as.list(x) else x
  }
  frame_names <- c("p", "t")[c(is.data.frame(p), is.data.frame(t))]
  p <- convert_to_list(p)
  t <- convert_to_list(t)
  is_sample_list <- function(x) is.list(x) && length(x) > 0
  if (length(frame_names) > 0 && is_sample_list(p) && is_sample_list(t) && length(p) != length(t)) {
    stop("p and t must have the same number of samples; got ", length(p), " and ", length(t),
         ". Each column of a data frame is a sample, as in perceptron(). If each row is a sample, pass ",
         paste0("as.data.frame(t(", frame_names, "))", collapse = " and "))
  }
  if (!is_sample_list(p) || !is_sample_list(t) || length(p) != length(t)) {
    stop("p and t must be non-empty lists of the same length, with a vector for each sample; got ",
         describe_value(p), " and ", describe_value(t))
  }
  is_numeric_sample <- vapply(c(p, t), function(x) is.numeric(x) || is.logical(x), TRUE)
  if (!all(is_numeric_sample)) {
    stop("each sample of p and t must be numeric; got one of class ", class(c(p, t)[!is_numeric_sample][[1]])[1])
  }
  if (any(lengths(p) != length(p[[1]])) || any(lengths(t) != length(t[[1]]))) {
    stop("all elements of p must have the same length, and so must those of t; got lengths ",
         toString(unique(lengths(p))), " in p, and ", toString(unique(lengths(t))), " in t")
  }
  if (!is.numeric(max_iter) || !isTRUE(max_iter %in% round(max_iter) && max_iter >= 1 && max_iter <= 1e7)) {
    stop("max_iter must be an integer from 1 to 1e7; got ", deparse(max_iter, nlines = 1))
  }
  if (!all(unlist(t) %in% 0:1)) {
    stop("t must contain only 0 and 1; got ", toString(setdiff(unlist(t), 0:1), width = 60))
  }
  validate_initial_weights(W_0, b_0, length(t[[1]]), length(p[[1]]))

  # matprod changes the sums, scipen and OutDec the verbose text, encoding how `file` is read,
  # and LC_NUMERIC the decimal point of sprintf().
  previous_options <- options(matprod = "default", scipen = 0, OutDec = ".", encoding = "native.enc")
  on.exit(options(previous_options))
  numeric_locale <- Sys.getlocale("LC_NUMERIC")
  Sys.setlocale("LC_NUMERIC", "C")
  on.exit(suppressWarnings(Sys.setlocale("LC_NUMERIC", numeric_locale)), add = TRUE)

  format_array <- function(items) paste0("[", paste(items, collapse = ","), "]")
  # Returns `values` as a JSON array, with the 17 digits that round-trip a double. An error names `field`.
  format_numbers <- function(values, field) {
    if (!all(is.finite(values))) {
      stop(field, " must contain only finite numbers; got ", toString(values, width = 60), call. = FALSE)
    }
    format_array(sprintf("%.17g", as.numeric(values)))
  }
  format_samples <- function(samples, field) format_array(vapply(samples, format_numbers, "", field))
  format_matrix <- function(W, field) {
    format_array(apply(matrix(W, nrow = length(t[[1]])), 1, format_numbers, field))
  }
  format_string <- function(text) {
    paste0('"', gsub("[[:cntrl:]]", " ", gsub('(["\\\\])', "\\\\\\1", text)), '"')
  }

  fields <- c(
    format = "1", name = format_string(name), p = format_samples(p, "p"), t = format_samples(t, "t"),
    W_0 = if (is.null(W_0)) "null" else format_matrix(W_0, "W_0"),
    b_0 = if (is.null(b_0)) "null" else format_numbers(b_0, "b_0"),
    max_iter = sprintf("%.0f", max_iter)
  )
  result <- run_with_step_limit(p, t, W_0, b_0, max_iter)
  fields <- c(
    fields, W = format_matrix(result$W, "the final W"), b = format_numbers(result$b, "the final b"),
    iterations = sprintf("%.0f", result$iterations), converged = tolower(result$converged),
    verbose_sha256 = if (is.null(result$sha256)) "null" else format_string(result$sha256),
    misrounded = if (length(result$misrounded)) format_array(result$misrounded),
    r_version = format_string(R.version.string), blas = format_string(basename(extSoftVersion()[["BLAS"]]))
  )
  line <- paste0("{", paste0('"', names(fields), '":', fields, collapse = ","), "}")
  existing_lines <- if (file.exists(file)) readLines(file, encoding = "UTF-8", warn = FALSE)
  if (enc2utf8(line) %in% existing_lines) {
    message(file, " already contains the case ", name, ", so it is not added again")
    return(invisible(result))
  }
  if (any(grepl(paste0('"name":', fields[["name"]], ","), existing_lines, fixed = TRUE, useBytes = TRUE))) {
    warning("name should be unique in ", file, "; got several different cases named ", name, call. = FALSE)
  }
  if (has_unterminated_line(file)) line <- paste0("\n", line)
  connection <- base::file(file, "ab")
  on.exit(close(connection), add = TRUE)
  writeLines(enc2utf8(line), connection, useBytes = TRUE)
  invisible(result)
}

# Returns the type and the shape of `x`, for an error message.
describe_value <- function(x) {
  if (is.null(dim(x))) paste("a", mode(x), "vector of length", length(x))
  else paste("a", paste(dim(x), collapse = " x "), mode(x), class(x)[1])
}

# Signals an error unless `W_0` and `b_0` fit `neuron_count` and `input_count`. On other shapes,
# perceptron() fails with "non-conformable arrays".
validate_initial_weights <- function(W_0, b_0, neuron_count, input_count) {
  has_shape <- function(x, shape, vector_lengths) {
    (is.numeric(x) || is.logical(x)) &&
      if (length(dim(x)) < 2) length(x) %in% vector_lengths else identical(dim(x), shape)
  }
  shape <- c(neuron_count, input_count)
  if (!is.null(W_0) && !has_shape(W_0, shape, if (min(shape) == 1) max(shape))) {
    stop("W_0 must be a ", neuron_count, " x ", input_count, " numeric matrix, with a row per neuron; got ",
         describe_value(W_0), call. = FALSE)
  }
  recyclable_lengths <- which(neuron_count %% seq_len(neuron_count) == 0)
  if (!is.null(b_0) && !has_shape(b_0, c(neuron_count, 1L), recyclable_lengths)) {
    stop("b_0 must be a numeric vector or column of length ", neuron_count, "; got ",
         describe_value(b_0), call. = FALSE)
  }
}

# Returns whether the file at `path` is non-empty and does not end in a newline.
has_unterminated_line <- function(path) {
  byte_count <- file.size(path)
  if (is.na(byte_count) || byte_count == 0) return(FALSE)
  connection <- file(path, "rb")
  on.exit(close(connection))
  seek(connection, byte_count - 1)
  readBin(connection, "raw") != charToRaw("\n")
}

# Returns the result of perceptron() on `p`, `t`, `W_0` and `b_0`, after at most `max_iter` steps.
# perceptron() has no step limit, but it reports each step through cat(). An override of cat() counts
# the steps and stops the run, reading the weights from the function's local W_kp1 and b_kp1.
run_with_step_limit <- function(p, t, W_0, b_0, max_iter) {
  log_path <- tempfile()
  log_connection <- file(log_path, "wb")
  on.exit(unlink(log_path))
  k <- 0
  misrounded <- character()
  run_perceptron <- get("perceptron", globalenv(), mode = "function")
  environment(run_perceptron) <- list2env(parent = environment(run_perceptron), list(cat = function(...) {
    line <- paste(...)
    writeLines(line, log_connection, sep = "")
    k <<- k + 1
    weights <- mget(c("W_kp1", "b_kp1"), parent.frame())
    misrounded <<- union(misrounded, find_misrounded_values(unlist(weights)))
    if (k >= max_iter && parse_correct_count(line) < length(p)) {
      stop(structure(class = c("step_limit", "condition"), list(W = weights[[1]], b = weights[[2]])))
    }
  }))
  ans <- tryCatch(run_perceptron(p, t, TRUE, W_0, b_0), step_limit = identity, finally = close(log_connection))
  if (k == 0) stop("perceptron(verbose = TRUE) must print each step through cat(); got no call to cat()")
  list(W = ans$W, b = ans$b, iterations = k, converged = !inherits(ans, "step_limit"),
       sha256 = compute_sha256(log_path), misrounded = misrounded)
}

# Returns the count of correct samples in the verbose `line`. R may write it as 1e+05.
parse_correct_count <- function(line) as.numeric(sub(".* (\\S+) of \\S+ classified.*", "\\1", line))

# Returns a JSON pair [value, text] for each of `values` whose 15th digit R prints off by one.
# A hash of the verbose text has no tolerance, so the case must list these values.
find_misrounded_values <- function(values) {
  values <- values[sprintf("%.14e", as.numeric(paste(values))) != sprintf("%.14e", values)]
  sprintf('[%.17g,"%s"]', values, paste(values))
}

# Returns the SHA-256 of the file at `path`, or NULL if it cannot be computed. R has it built in from 4.5.
compute_sha256 <- function(path) {
  if (getRversion() >= "4.5.0") return(unname(tools::sha256sum(path)))
  if (nzchar(Sys.which("sha256sum"))) return(substr(system2("sha256sum", stdin = path, stdout = TRUE), 1, 64))
  warning("verbose_sha256 is not recorded: it requires R 4.5 or the program sha256sum; got R ",
          format(getRversion()), " without sha256sum")
  NULL
}

# Records each case in the file `input_path` again, into the new file `output_path`.
rerecord_cases <- function(input_path, output_path) {
  if (file.exists(output_path)) {
    stop("NEW.jsonl must be a new file; got ", output_path, ", which already exists")
  }
  previous_options <- options(encoding = "native.enc")
  on.exit(options(previous_options))
  flatten_numbers <- function(values) if (!is.null(values)) as.numeric(unlist(values))
  for (line in grep("\\S", readLines(input_path, encoding = "UTF-8"), value = TRUE)) {
    case <- jsonlite::parse_json(sub("^\ufeff", "", line))
    if (is.null(case[["p"]])) {
      stop(input_path, " must contain only cases of perceptron(), with the field p; got the fields ",
           toString(names(case)))
    }
    record_case(
      case[["name"]], lapply(case[["p"]], flatten_numbers), lapply(case[["t"]], flatten_numbers),
      do.call(rbind, lapply(case[["W_0"]], flatten_numbers)), flatten_numbers(case[["b_0"]]),
      case[["max_iter"]], output_path
    )
  }
}

if (sys.nframe() == 0 && !interactive()) {
  paths <- commandArgs(trailingOnly = TRUE)
  if (length(paths) != 3) {
    stop("expected 3 arguments; got ", length(paths),
         ". Usage: Rscript record.R DEFINITIONS.R CASES.jsonl NEW.jsonl")
  }
  source(paths[1], local = (definitions <- new.env()))
  perceptron <- definitions$perceptron
  rerecord_cases(paths[2], paths[3])
}
