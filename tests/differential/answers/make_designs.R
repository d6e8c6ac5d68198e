# Simulates one experiment, and stores limma's and DESeq2's answers to each question that can be asked of it.
# Run in this folder: Rscript make_designs.R. Made with DESeq2 1.38.3 and limma 3.54.
suppressMessages({library(DESeq2); library(limma)})
set.seed(3)
genes <- 400
samples <- expand.grid(treatment = c("vehicle", "low", "high"), replicate = 1:4, genotype = c("WT", "KO"))
samples$animal <- factor(paste0(samples$genotype, samples$replicate))
samples$batch <- factor(sample(rep(c("x", "y"), 12)))
samples$age <- round(runif(24, 8, 40), 1)
samples$arm <- factor(ifelse(samples$treatment == "vehicle", "vehicle", "drug"), c("vehicle", "drug"))
samples$cell <- relevel(factor(paste0(samples$genotype, samples$treatment)), "KOvehicle")
x <- scale(model.matrix(~ batch + I(age / 20) + genotype * treatment, samples)[, -1], scale = FALSE)
change <- (matrix(rnorm(genes * ncol(x), 0, 1.2), genes) * (runif(genes * ncol(x)) < 0.1)) %*% t(x)

level <- 2^runif(genes, 2, 12)
mu <- t(t(level * 2^change) * 2^runif(24, -1, 1))
counts <- matrix(rnbinom(length(mu), mu = mu, size = 1 / ((0.05 + 2 / level) * exp(rnorm(genes, 0, 0.7)))), genes)
storage.mode(counts) <- "integer"
logs <- round(log2(level) + change + (0.2 + 1 / log2(level)) * sqrt(6 / rchisq(genes, 6)) * matrix(rnorm(genes * 24), genes), 3)

# `tested` names the coefficients; `nested` those that the animals' levels already hold.
answer <- function(name, design, tested, nested = NULL) {
  full <- model.matrix(design, samples)
  full <- full[, !colnames(full) %in% nested]
  fit <- eBayes(lmFit(logs, full), trend = TRUE)
  l <- topTable(fit, coef = tested, number = Inf, sort.by = "none", confint = length(tested) == 1)
  data <- DESeqDataSetFromMatrix(counts, samples, ~1)
  if (length(tested) == 1) {
    data <- DESeq(data, full = full, quiet = TRUE)
    d <- results(data, name = make.names(tested), alpha = 0.05)
    margin <- qnorm(0.975) * d$lfcSE
    one <- data.frame(limma_change = l$logFC, limma_statistic = l$t, limma_lower = l$CI.L,
                      deseq2_change = d$log2FoldChange, deseq2_lower = d$log2FoldChange - margin)
  } else {
    data <- DESeq(data, "LRT", full = full, reduced = full[, !colnames(full) %in% tested, drop = FALSE], quiet = TRUE)
    d <- results(data, alpha = 0.05)
    one <- data.frame(limma_statistic = l$F)
  }
  every <- cbind(limma = data.frame(coef(fit), check.names = FALSE), deseq2 = data.frame(coef(data)))
  table <- cbind(one, limma_p = l$P.Value, limma_fdr = l$adj.P.Val, deseq2_statistic = d$stat, deseq2_fdr = d$padj,
                 steps = mcols(data)$betaIter, above = mcols(data)$dispOutlier)
  if (name == "interaction") table <- cbind(table, every)
  write.csv(signif(table, 6), gzfile(paste0("designs/", name, ".csv.gz")), row.names = FALSE)
}

dir.create("designs", showWarnings = FALSE)
write.csv(counts, gzfile("designs/counts.csv.gz"), row.names = FALSE)
write.csv(logs, gzfile("designs/logs.csv.gz"), row.names = FALSE)
write.csv(samples, "designs/samples.csv", row.names = FALSE, quote = FALSE)
answer("pair_of_three", ~ batch + genotype + treatment, "treatmenthigh")
answer("any_difference", ~ batch + treatment, c("treatmentlow", "treatmenthigh"))
answer("any_difference_alone", ~ treatment, c("treatmentlow", "treatmenthigh"))
answer("within", ~ batch + age + cell, "cellKOhigh")
answer("interaction", ~ batch + arm * genotype, "armdrug:genotypeKO")
answer("any_interaction", ~ batch + treatment * genotype, c("treatmentlow:genotypeKO", "treatmenthigh:genotypeKO"))
answer("slope", ~ batch + genotype + age, "age")
answer("slope_interaction", ~ age * genotype, "age:genotypeKO")
answer("paired_pair_of_three", ~ animal + treatment, "treatmenthigh")
answer("paired_any_difference", ~ animal + treatment, c("treatmentlow", "treatmenthigh"))
answer("paired_any_interaction", ~ animal + treatment * genotype, c("treatmentlow:genotypeKO", "treatmenthigh:genotypeKO"), "genotypeKO")
