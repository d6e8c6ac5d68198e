# limma's fry for sets of the stored counts, as sets.csv. Run in this folder: Rscript sets.R
# Made with limma 3.54. The genes' weights are made here, since fry's own depend on the order of the samples.
library(limma)

answer <- function(name, data, formula) {
  samples <- read.csv(paste0(data, ".samples.csv"), stringsAsFactors = TRUE)
  y <- log2(as.matrix(read.csv(paste0(data, ".csv.gz"))[, paste0("s", seq_len(nrow(samples)))]) + 1)
  y <- y[rowMeans(y) > 3, ][1:300, ]
  design <- model.matrix(formula, samples)
  fit <- eBayes(lmFit(y, design), trend = TRUE)
  residuals <- residuals(fit, y)
  squares <- min(fit$df.prior, sum(fit$df.residual)) * fit$s2.prior + rowSums(residuals^2)
  effects <- cbind((fit$coefficients / fit$stdev.unscaled)[, ncol(design)],
                   residuals %*% svd(residuals / sqrt(squares))$v)
  weights <- 1 / (squares + effects[, 1]^2 - apply(effects^2, 1, max))
  centred <- sweep(y, 2, colSums(weights * y) / sum(weights))
  found <- fry(weights * centred, split(1:300, rep(1:12, each = 25)), design, standardize = "none", sort = FALSE)
  data.frame(design = name, up = found$Direction == "Up", p_value = signif(found$PValue, 7))
}

write.csv(rbind(answer("three a side", "three_each", ~group),
                answer("pairs", "pairs", ~patient + group),
                answer("batch", "batch_and_age", ~batch + age + group),
                answer("slope", "batch_and_age", ~batch + group + age),
                answer("interaction", "batch_and_age", ~batch * group)), "sets.csv", row.names = FALSE)
