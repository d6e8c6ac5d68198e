# Simulates the test data and stores R's answers beside it. Run in this folder: Rscript make.R
# Made with DESeq2 1.38.3 and limma 3.54.
suppressMessages({library(DESeq2); library(limma)})

sheet <- function(n_control, n_case) {
  n <- n_control + n_case
  data.frame(group = factor(rep(c("a", "b"), c(n_control, n_case))), batch = factor(rep_len(c("x", "y"), n)),
             patient = factor(paste0("p", c(1:n_control, 1:n_case))), age = round(runif(n, 30, 80), 1))
}

# Log2 effects: the group in a fifth of the genes, and every covariate of the design in all of them.
effects <- function(genes, samples, design) {
  x <- scale(model.matrix(design, samples)[, -1, drop = FALSE], scale = FALSE)
  if ("age" %in% colnames(x)) x[, "age"] <- x[, "age"] / 30
  b <- matrix(rnorm(genes * ncol(x), 0, 0.5), genes)
  b[, ncol(x)] <- rnorm(genes, 0, 1.5) * (runif(genes) < 0.2)
  b %*% t(x)
}

store <- function(name, values, samples, answers) {
  colnames(values) <- paste0("s", seq_len(ncol(values)))
  write.csv(cbind(signif(answers, 6), values), gzfile(paste0(name, ".csv.gz")), row.names = FALSE)
  write.csv(samples, paste0(name, ".samples.csv"), row.names = FALSE, quote = FALSE)
}

counts <- function(name, n_control, n_case, design, genes = 600) {
  set.seed(1)
  samples <- sheet(n_control, n_case)
  level <- 2^runif(genes, -2, 12)
  mu <- t(t(level * 2^effects(genes, samples, design)) * 2^runif(nrow(samples), -1, 1))
  dispersion <- (0.08 + 2 / level) * exp(rnorm(genes, 0, 0.8))
  y <- matrix(rnbinom(length(mu), mu = mu, size = 1 / dispersion), genes)
  y[1:5, ] <- rpois(5 * ncol(y), 300)
  y[1:5, 2] <- 60000  # outliers
  y[6, ] <- 0
  y[7, samples$group == "a"] <- 0
  y[8, ] <- c(900, rep(0, ncol(y) - 1))
  storage.mode(y) <- "integer"
  fit <- DESeq(DESeqDataSetFromMatrix(y, samples, design), quiet = TRUE)
  r <- results(fit, alpha = 0.05)
  store(name, y, samples, data.frame(mean = r$baseMean, log2_fold_change = r$log2FoldChange,
                                     statistic = r$stat, p_value = r$pvalue, fdr = r$padj,
                                     steps = mcols(fit)$betaIter))
}

logs <- function(name, n_control, n_case, design, trend, missing = 0, genes = 200) {
  set.seed(2)
  samples <- sheet(n_control, n_case)
  level <- runif(genes, 2, 12)
  noise <- (0.2 + 1 / level) * sqrt(6 / rchisq(genes, 6))
  y <- round(level + effects(genes, samples, design) + noise * matrix(rnorm(genes * nrow(samples)), genes), 3)
  y[runif(length(y)) < missing] <- NA
  fit <- eBayes(lmFit(y, model.matrix(design, samples)), trend = trend)
  r <- topTable(fit, coef = "groupb", number = Inf, sort.by = "none")
  store(name, y, samples, data.frame(mean = r$AveExpr, log2_fold_change = r$logFC, statistic = r$t,
                                     p_value = r$P.Value, fdr = r$adj.P.Val))
}

counts("two_each", 2, 2, ~group, genes = 1500)
counts("three_each", 3, 3, ~group)
counts("five_and_nine", 5, 9, ~group)
counts("twelve_each", 12, 12, ~group)
counts("batch", 8, 8, ~batch + group)
counts("batch_and_age", 8, 8, ~batch + age + group)
counts("pairs", 8, 8, ~patient + group)
logs("logs", 3, 3, ~group, trend = TRUE)
logs("ratios", 4, 6, ~group, trend = FALSE)
logs("logs_with_gaps", 8, 8, ~batch + age + group, trend = TRUE, missing = 0.1)
logs("paired_logs_with_gaps", 8, 8, ~patient + group, trend = TRUE, missing = 0.1)
