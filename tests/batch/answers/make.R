# Simulates log values with gaps, and stores limma 3.54's corrections beside them. Run here: Rscript make.R
library(limma)
set.seed(1)
samples <- data.frame(
  batch = rep(c("x", "y", "z"), c(8, 6, 4)),
  group = rep(c("a", "b", "a", "b", "a", "b"), c(6, 2, 2, 4, 1, 3)),
  age = round(runif(18, 30, 80), 1),
  row.names = paste0("S", 1:18)
)
design <- model.matrix(~ group + age, samples)
logs <- matrix(rnorm(30 * 18, 8, 0.3), 30, dimnames = list(paste0("G", 1:30), rownames(samples)))
logs <- logs + matrix(rnorm(30 * 3), 30)[, factor(samples$batch)]
logs[1:10, ] <- logs[1:10, ] + rep(4 * design[, 2] + 0.1 * design[, 3], each = 10)
logs <- round(logs, 3)
logs[cbind(c(1, 2, 2, 15, 16), c(1, 9, 18, 3, 12))] <- NA
write.csv(samples, "samples.csv")
write.csv(logs, "logs.csv")
write.csv(round(removeBatchEffect(logs, samples$batch, design = design), 5), "kept.csv")
write.csv(round(removeBatchEffect(logs, samples$batch), 5), "nothing_kept.csv")
