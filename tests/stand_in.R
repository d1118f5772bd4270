# A minimal substitute for the package's perceptron(), for testing record.R without the package.
# It has the interface that record.R uses: the arguments, the verbose line, and the names W_kp1 and b_kp1.
perceptron <- function(p, t, verbose = FALSE, W_0 = NULL, b_0 = NULL) {
  Q <- length(p)
  W_kp1 <- if (is.null(W_0)) matrix(0, length(t[[1]]), length(p[[1]])) else W_0
  b_kp1 <- if (is.null(b_0)) 0 * t[[1]] else b_0
  compute_error <- function(q) t[[q]] - (apply(W_kp1, 1, function(w) Reduce(`+`, w * p[[q]])) + b_kp1 >= 0)
  k <- correct_count <- 0
  while (correct_count < Q) {
    q <- as.integer(k %% Q + 1)
    k <- k + 1
    e <- compute_error(q)
    W_kp1 <- W_kp1 + outer(unname(e), drop(p[[q]]))
    b_kp1 <- b_kp1 + e
    correct_count <- as.numeric(sum(vapply(seq_len(Q), function(i) all(compute_error(i) == 0), TRUE)))
    if (verbose) {
      cat(sprintf("%s: via sample %d: %s of %d classified correctly.  W = [%s], b = [%s].\n",
                  k, q, correct_count, Q, toString(W_kp1), toString(b_kp1)))
    }
  }
  b <- matrix(b_kp1)
  rownames(b) <- rownames(W_kp1)
  list(W = W_kp1, b = b, p = p, t = t)
}
